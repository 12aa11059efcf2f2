import styles from "./MapPage.module.css";
import { Mark, type Measure } from "./readings";
import { CROSS, classSymbols, type DotSymbol, SYMBOLS } from "./symbols";
import { classText, MEASURES } from "./wording";

type Props = { taxon: string; measure: Measure; breaks: number[]; marks: Set<Mark> };

/** Lists the symbols. `marks` are those that some image has. */
export function Legend({ taxon, measure, breaks, marks }: Props) {
  const others = [
    [Mark.none, "None"],
    [Mark.seen, "Some found, not fully reviewed"],
    [Mark.unreviewed, measure === "cover" ? "No cover for this label" : "Not reviewed for this"],
    [Mark.noFigure, measure === "density" ? "Density not known" : "Not counted"],
  ] as const;
  const classes = marks.has(Mark.some) ? classSymbols(breaks) : [];
  return (
    <section aria-label="Legend" className={styles.legend}>
      <h2>
        {taxon}, {MEASURES[measure].unit}
      </h2>
      <ul>
        {classes
          .map((symbol, at) => (
            <Entry key={symbol.fill} symbol={symbol} text={classText(at, breaks)} />
          ))
          .reverse()}
        {others
          .filter(([mark]) => marks.has(mark))
          .map(([mark, text]) => (
            <Entry key={mark} symbol={SYMBOLS[mark]} text={text} />
          ))}
      </ul>
    </section>
  );
}

function Entry({ symbol, text }: { symbol: DotSymbol; text: string }) {
  const { fill, stroke, isCross } = symbol;
  const radius = 5.5 * symbol.size;
  return (
    <li>
      <svg viewBox="-7 -7 14 14" aria-hidden="true">
        {isCross ? (
          <polygon points={`${CROSS}`} transform={`scale(${radius})`} fill={fill} />
        ) : (
          <circle r={radius} fill={fill} stroke={stroke} />
        )}
      </svg>
      {text}
    </li>
  );
}
