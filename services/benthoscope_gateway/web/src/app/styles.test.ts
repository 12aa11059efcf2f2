/** Checks what the compiler cannot: that the classes which the components name exist. */

import { expect, test } from "vitest";

const sources = import.meta.glob<string>(["/src/**/*.tsx", "/src/**/*.css"], {
  query: "?raw",
  import: "default",
  eager: true,
});
const paths = Object.keys(sources);
const modules = paths.filter((path) => path.endsWith(".module.css"));

function classesIn(path: string): string[] {
  const rules = sources[path]?.replace(/\/\*.*?\*\//gs, "") ?? "";
  return [...new Set(rules.match(/(?<=\.)[a-z]\w*/g))];
}

const sharedClasses = modules
  .filter((path) => path.startsWith("/src/lib/ui/styles/"))
  .flatMap(classesIn);

test("no two modules have one name, since it scopes their classes", () => {
  const names = modules.map((path) => path.split("/").at(-1));
  expect(names).toEqual([...new Set(names)]);
});

test("no shared class is defined twice", () => {
  expect(sharedClasses).toContain("row");
  expect(sharedClasses).toEqual([...new Set(sharedClasses)]);
});

test("no class is global", () => {
  const others = paths.filter((path) => path.endsWith(".css") && !modules.includes(path));
  expect(others.flatMap(classesIn)).toEqual([]);
});

test("every class that a component names exists", () => {
  const missing: string[] = [];
  for (const [path, source] of Object.entries(sources)) {
    const known = new Map([["ui", sharedClasses]]);
    for (const [, name = "", file = ""] of source.matchAll(
      /import (\w+) from "(.+\.module\.css)"/g,
    )) {
      known.set(name, classesIn(new URL(file, `file://${path}`).pathname));
    }
    for (const [use, name = "", member = ""] of source.matchAll(
      /\b(ui|styles|\w+Styles)\.(\w+)/g,
    )) {
      if (!known.get(name)?.includes(member)) missing.push(`${path}: ${use}`);
    }
    if (source.includes('className="')) missing.push(`${path}: a class name in plain text`);
  }
  expect(missing).toEqual([]);
});
