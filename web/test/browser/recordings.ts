import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

// The tests run in web/.
const BUILD = resolve("../build/release");
const scratch = mkdtempSync(join(tmpdir(), "hotwick-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
let files = 0;

export function scratchFile(extension: string): string {
  return join(scratch, `${files++}.${extension}`);
}

/** Returns its output. */
export function hotwick(...words: string[]): string {
  const options = { stdio: "pipe", encoding: "utf8", maxBuffer: Infinity } as const;
  return execFileSync(join(BUILD, "bin/hotwick"), words, options);
}

export const GROUPS = ["wall", "locks", "exceptions", "runtime"];

const PROBE_BIT = 1 << 16;

/** Times are milliseconds. */
export interface TimedEvent {
  at: number;
  lasts?: number;
  weight?: number;
  texts?: string[];
  numbers?: number[];
  stack?: number[];
}

/** Builds a recording through test/fixture/write_recording.cc. Each character is one byte. */
export class Script {
  private readonly lines: (string | number)[][] = [];
  private frames = 0;
  private threads = 0;

  /** An interval of 0 stands for no allocations. */
  constructor({
    cpu = true,
    allocInterval = 0,
    live = false,
    groups = [] as string[],
    probe = false,
  } = {}) {
    const bits = groups.reduce(
      (sum, group) => sum + 2 ** GROUPS.indexOf(group),
      probe ? PROBE_BIT : 0,
    );
    this.add("events", Number(cpu), allocInterval, Number(live), bits);
  }

  /** Any line that the fixture knows. */
  add(...fields: (string | number)[]): void {
    this.lines.push(fields);
  }

  process(runtime: string, version: string, command: string[], note = ""): this {
    this.lines.push(["process", runtime, version, note, ...command]);
    return this;
  }

  thread(name: string): number {
    this.lines.push(["thread", name]);
    return this.threads++;
  }

  /** No two frames may be equal. */
  frame(name: string, kind = 0, form = 0, module = "", file = "", line = 0): number {
    this.lines.push(["frame", name, kind, form, module, file, line]);
    return this.frames++;
  }

  sample(thread: number, weight: number, frames: number[], at = 0): void {
    this.lines.push(["at", at], ["sample", thread, weight, frames.join("\t")]);
  }

  event(type: string, thread: number, event: TimedEvent): void {
    const { at, lasts = 0, weight = 1, texts = [], numbers = [], stack = [] } = event;
    const slots = [texts, numbers].flatMap((values) => [0, 1, 2].map((slot) => values[slot] ?? ""));
    this.add("event", type, thread, at, lasts, weight, ...slots, ...stack);
  }

  /** Returns the path of the page that `hotwick export` writes. */
  export(...options: string[]): string {
    return this.exportTo(scratchFile("html"), ...options);
  }

  /** In the format that the path's ending names. */
  exportTo(path: string, ...options: string[]): string {
    const recording = scratchFile("wick");
    const input = Buffer.from(this.lines.map((line) => `${line.join("\t")}\n`).join(""), "latin1");
    execFileSync(join(BUILD, "web/write_recording"), [recording], { input });
    hotwick("export", recording, "-o", path, ...options);
    return path;
  }
}
