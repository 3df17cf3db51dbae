import assert from "node:assert/strict";
import { test } from "node:test";
import { splitMembers, stepsOf } from "../../src/probes/values";
import { neighboursOf, weighLines } from "../../src/profile/method-detail";
import { keepOwnCode, OTHER_CODE } from "../../src/profile/own-code";
import { selfByNode, weighMethods } from "../../src/profile/weights";
import {
  flatten,
  methodOf,
  profileOf,
  randomSamples,
  type Sample,
  SEEDS,
  treeOf,
  weigh,
} from "./samples";

test("a caller or a callee counts a sample once, however often it recurs", () => {
  for (const seed of SEEDS) {
    const samples = randomSamples(seed);
    const profile = profileOf(samples);
    const { name } = profile.methods;
    const calls = (caller: number, callee: number) =>
      weigh(samples, (stack) =>
        stack.some((each, at) => each === name[caller] && stack[at + 1] === name[callee]),
      );
    const { callers, callees } = neighboursOf(profile, selfByNode(profile, null), 0);
    for (const other of name.keys()) {
      assert.equal(new Map(callers).get(other) ?? 0, calls(other, 0));
      assert.equal(new Map(callees).get(other) ?? 0, calls(0, other));
    }
  }
});

test("a line has the samples that end in it, and those that pass through it", () => {
  for (const seed of SEEDS) {
    const samples = randomSamples(seed);
    const profile = profileOf(samples);
    const lines = weighLines(
      profile,
      selfByNode(profile, null),
      (frame) => profile.frames.method[frame] === 0,
    );
    const sum = (counts: (stack: string[]) => boolean) =>
      samples.reduce((all, [stack, weight]) => all + (counts(stack) ? weight : 0), 0);
    for (const line of [0, 1, 2]) {
      const frame = `${profile.methods.name[0]}@${line}`;
      assert.equal(
        lines.total.get(line) ?? 0,
        sum((stack) => stack.includes(frame)),
      );
      assert.equal(
        lines.self.get(line) ?? 0,
        sum((stack) => stack.at(-1) === frame),
      );
    }
  }
});

test("my code only is the profile of the stacks without the other frames", () => {
  for (const seed of SEEDS) {
    const samples = randomSamples(seed);
    const expected = profileOf(
      samples.map(([stack, weight]): Sample => {
        const own = stack.filter((frame) => "abc".includes(methodOf(frame)));
        return [own.length > 0 ? own : [OTHER_CODE], weight];
      }),
    );
    const folded = keepOwnCode(profileOf(samples));
    for (const inverted of [false, true]) {
      assert.deepEqual(flatten(treeOf(folded, inverted)), flatten(treeOf(expected, inverted)));
    }
    const [got, wanted] = [folded, expected].map((each) =>
      weighMethods(each, selfByNode(each, null)),
    );
    expected.methods.name.forEach((name, method) => {
      assert.equal(got.total[folded.methods.name.indexOf(name)], wanted.total[method]);
    });
  }
});

test("a hit's values stay as they were written", () => {
  assert.deepEqual(splitMembers('{"args":[9007199254740993,"a\\",}"],"result":{"x":1,"y":2}}'), [
    ["args", '[9007199254740993,"a\\",}"]'],
    ["result", '{"x":1,"y":2}'],
  ]);
  for (const damaged of ['{"args":[1,', '{"a":1}x', "{1}", "text"]) {
    assert.deepEqual(splitMembers(damaged), [["details", damaged]]);
  }
  const steps = '[{"line":4,"offset_ns":0,"ns":70},{"line":5,"offset_ns":70,"ns":null}]';
  assert.deepEqual(stepsOf(`{"steps":${steps},"steps_left_out":2}`), {
    steps: [
      { line: 4, ns: 70 },
      { line: 5, ns: null },
    ],
    leftOut: 2,
  });
});
