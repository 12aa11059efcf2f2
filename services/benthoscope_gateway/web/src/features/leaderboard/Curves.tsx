import { percent } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import styles from "./Curves.module.css";
import { figuresOf, type Measure, strokeOf } from "./measures";
import type { Standing } from "./queries";
import { Swatch } from "./Swatch";

const [LEFT, TOP, WIDTH, HEIGHT] = [52, 10, 380, 250];
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const across = (recall: number) => LEFT + WIDTH * recall;
const down = (precision: number) => TOP + HEIGHT * (1 - precision);

type Props = { entries: Standing[]; chosen: Standing; measure: Measure; of: string };

/** Precision against recall for the entries of one kind, with a dot at each one's threshold. */
export function Curves({ entries, chosen, measure, of }: Props) {
  const drawn = entries.filter((entry) => figuresOf(entry, measure)?.precision);
  return (
    <figure className={styles.curves}>
      <svg viewBox="0 0 452 304" role="img" aria-label={`Precision against recall for ${of}`}>
        {TICKS.map((tick) => (
          <g key={tick} className={styles.grid}>
            <path d={`M${LEFT} ${down(tick)}h${WIDTH}M${across(tick)} ${TOP}v${HEIGHT}`} />
            <text x={LEFT - 6} y={down(tick) + 4} textAnchor="end">
              {percent(tick)}
            </text>
            <text x={across(tick)} y={down(0) + 17} textAnchor="middle">
              {percent(tick)}
            </text>
          </g>
        ))}
        <text x={across(0.5)} y={down(0) + 38} textAnchor="middle">
          Recall
        </text>
        <text transform={`translate(11 ${down(0.5)}) rotate(-90)`} textAnchor="middle">
          Precision
        </text>
        {[...entries.filter((entry) => entry !== chosen), chosen].map((entry) => {
          const figures = figuresOf(entry, measure);
          if (!figures?.precision) return null;
          const { stroke, strokeDasharray } = strokeOf(entry, entries);
          const steps = figures.curve.map((at) => `V${down(at.precision)}H${across(at.recall)}`);
          const start = `M${LEFT} ${down(figures.curve[0]?.precision ?? 0)}`;
          const [recall, precision] = [figures.recall.value, figures.precision.value];
          return (
            <g key={entry.id} className={styles.entry} data-chosen={entry === chosen}>
              <title>{entry.name}</title>
              <path d={start + steps.join("")} {...{ stroke, strokeDasharray }} />
              <circle cx={across(recall)} cy={down(precision)} r={4.5} fill={stroke} />
            </g>
          );
        })}
      </svg>
      <ul className={styles.legend} aria-label="Legend">
        {drawn.map((entry) => (
          <li key={entry.id} aria-current={entry === chosen}>
            <Swatch {...{ entry, entries }} />
            {entry.name}
          </li>
        ))}
      </ul>
      <figcaption className={ui.muted}>
        For {of}.{" "}
        {measure === "mean"
          ? "A curve is the labels’ mean precision at each recall, and its dot is the mean at the entry’s threshold."
          : "A curve shows what a lower or a higher threshold would give, and its dot is at the entry’s own."}
      </figcaption>
    </figure>
  );
}
