import assert from "node:assert/strict";
import { test } from "node:test";
import { narrowToRange } from "../../src/profile/narrow";
import type { EventData, Payload } from "../../src/profile/payload";
import { decodeProfile } from "../../src/profile/profile";
import { activityOf, ceilingOf, spread } from "../../src/selection/activity";
import { gridOf } from "../../src/selection/grid";
import type { Timeline } from "../../src/timeline/payload";
import { toBase64 } from "./samples";

const SECOND = 1e9;

test("sums by slice are cut at a range's ends, and neighbouring ranges add up", () => {
  const timeline = { startNs: SECOND, endNs: 6 * SECOND };
  const payload = { timeline, threads: [{}], recording: {} } as Payload;
  // 100 samples from 1 to 3 s, and 7 in the last slice, which the end cuts to one second.
  const stacks = {
    timing: "slices",
    tickNs: 2 * SECOND,
    nodeCount: 1,
    cellCount: 2,
    tree: toBase64([0, 1, 0]),
    cells: toBase64([0, 0, 0, 100, 2, 0, 0, 7]),
  };
  const data = { event: "cpu", frames: { method: [0] }, stacks } as EventData;
  const between = (from: number, to: number) =>
    narrowToRange(decodeProfile(payload, data), { start: from * SECOND, end: to * SECOND }).samples;
  assert.deepEqual([between(1, 1.5), between(1.5, 5.5), between(5.5, 6)], [25, 79, 3]);
  const all = { threads: null, label: null };
  const amounts = spread(activityOf(payload, data), all, { start: 0, end: 6 * SECOND }, 6);
  assert.deepEqual([...amounts], [0, 50, 50, 0, 0, 7]);
});

test("the heat map covers any recording in whole cells, none shorter than the interval", () => {
  for (const seconds of [0.001, 12, 499, 1500, 86_400]) {
    for (const intervalNs of [0, 1e7, 3e7, 15e7, 7e9]) {
      const timeline = { startNs: 0.4 * SECOND, endNs: (0.4 + seconds) * SECOND } as Timeline;
      const { start, end, rows, columns, stepNs } = gridOf(timeline, 500, intervalNs);
      assert.ok(start <= timeline.startNs && end >= timeline.endNs && stepNs >= intervalNs);
      assert.ok(
        Number.isInteger(rows) && rows <= 50 && Number.isInteger(columns) && columns <= 501,
      );
      assert.equal(rows * columns * stepNs, end - start);
    }
  }
});

test("one spike does not flatten the strip", () => {
  const amounts = new Float64Array(300).fill(4);
  assert.equal(ceilingOf(amounts), 4);
  amounts[299] = 30;
  assert.equal(ceilingOf(amounts), 8);
});
