export type Member = [name: string, json: string];

/**
 * The members of a JSON object, with each value as it is written: JSON.parse would round a 64-bit
 * number. What is no whole object comes as one member.
 */
export function splitMembers(json: string): Member[] {
  const texts: string[] = [];
  let [depth, start, isQuoted] = [0, 1, false];
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') isQuoted = !isQuoted;
    else if (isQuoted) at += Number(character === "\\");
    else if ("[{".includes(character)) depth++;
    else if ("]}".includes(character) ? --depth === 0 : character === "," && depth === 1) {
      texts.push(json.slice(start, at));
      start = at + 1;
    }
  }
  const members = texts.flatMap((text): Member[] => {
    const name = /^"(\w+)":/.exec(text);
    return name ? [[name[1], text.slice(name[0].length)]] : [];
  });
  const isWhole = json[0] === "{" && start === json.length && members.length === texts.length;
  return isWhole ? members : [["details", json]];
}

/** The others only say what the probe was, or have a table of their own. */
const UNLISTED = ["probe", "file", "steps", "steps_left_out"];

export function valuesOf(details: string): Member[] {
  return splitMembers(details).filter(([name]) => !UNLISTED.includes(name));
}

export interface Step {
  line: number;
  /** Null for the last of a call that was cut. */
  ns: number | null;
}

/** The lines that `hotwick step` saw a call run. */
export function stepsOf(details: string): { steps: Step[]; leftOut: number } {
  const members = new Map(splitMembers(details));
  const found = members.get("steps")?.matchAll(/"line":(\d+),"offset_ns":\d+,"ns":(\d+)?/g) ?? [];
  return {
    steps: Array.from(found, ([, line, ns]) => ({
      line: Number(line),
      ns: ns ? Number(ns) : null,
    })),
    leftOut: Number(members.get("steps_left_out")) || 0,
  };
}
