/** The keys and values of one set. The first set of a page is the empty one. */
export type LabelSet = [key: string, value: string][];

/** As analysis::MatchesGlob: `*` is any text and `?` one character. */
function matchesGlob(glob: string[], text: string[]): boolean {
  let [inGlob, inText, afterStar, starEnd] = [0, 0, 0, 0];
  while (inText < text.length) {
    if (glob[inGlob] === "*") [afterStar, starEnd] = [++inGlob, inText];
    else if (glob[inGlob] === "?" || glob[inGlob] === text[inText]) {
      inGlob++;
      inText++;
    } else if (afterStar > 0) [inGlob, inText] = [afterStar, ++starEnd];
    else return false;
  }
  return glob.slice(inGlob).every((letter) => letter === "*");
}

/** It has a key, and then "=". */
export const isCondition = (text: string) => text.indexOf("=") > 0;

let last: { sets: LabelSet[]; condition: string; passes: boolean[] } | undefined;

/** For each set, whether it passes KEY=GLOB as `--label` takes it. */
export function matchLabels(sets: LabelSet[], condition: string): boolean[] {
  if (last?.sets === sets && last.condition === condition) return last.passes;
  const glob = [...condition.slice(condition.indexOf("=") + 1)];
  const passes = sets.map((set) => {
    // A key that was picked from the list may itself have an "=".
    if (set.some(([key, value]) => `${key}=${value}` === condition)) return true;
    const label = set.find(([key]) => key === condition.slice(0, condition.indexOf("=")));
    return label ? matchesGlob(glob, [...label[1]]) : glob.length === 0;
  });
  last = { sets, condition, passes };
  return passes;
}

export interface LabelEntry {
  /** KEY=VALUE. */
  text: string;
  samples: number;
}

/** By key, with the ids of spans last, and then the heaviest first. `samples` go by set. */
export function listLabels(sets: LabelSet[], samples: Float64Array): LabelEntry[] {
  const byKey = new Map<string, Map<string, number>>();
  sets.forEach((set, index) => {
    if (samples[index] === 0) return;
    for (const [key, value] of set) {
      const values = byKey.get(key) ?? new Map<string, number>();
      byKey.set(key, values.set(value, (values.get(value) ?? 0) + samples[index]));
    }
  });
  const rank = (key: string) => ["trace_id", "span_id"].indexOf(key);
  return [...byKey]
    .sort(([a], [b]) => rank(a) - rank(b) || (a < b ? -1 : 1))
    .flatMap(([key, values]) =>
      [...values]
        .sort((a, b) => b[1] - a[1])
        .map(([value, sum]) => ({ text: `${key}=${value}`, samples: sum })),
    );
}
