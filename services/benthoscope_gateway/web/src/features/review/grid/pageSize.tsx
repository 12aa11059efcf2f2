import { Select } from "../../../lib/ui/forms/Select";
import { usePreferences } from "../../../lib/ui/preferences";

// Suggestions take room, so pages that have them are smaller.
const SIZES = { pageSize: [40, 50, 60, 80, 100], namingPageSize: [24, 40, 60, 80] };

/** Returns the page size, and the control that sets it. */
export function usePageSize(withSuggestions: boolean) {
  const name = withSuggestions ? "namingPageSize" : "pageSize";
  const pageSize = usePreferences((preferences) => preferences[name]);
  const sizeChoice = (
    <Select
      label="Patches"
      value={pageSize}
      options={SIZES[name].map((size) => [size, size])}
      onChange={(size) => usePreferences.setState({ [name]: Number(size) })}
    />
  );
  return { pageSize, sizeChoice };
}
