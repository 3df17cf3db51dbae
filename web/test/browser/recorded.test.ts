import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { formatCount, formatTime } from "../../src/text/format";
import { hotwick, scratchFile } from "./recordings";
import { launch, visit } from "./report";

const jdk = (tool: string) =>
  process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin", tool) : tool;

/** The command that runs a workload. */
function java(name: string): string[] {
  const classes = scratchFile("classes");
  execFileSync(jdk("javac"), ["-d", classes, `../tests/workloads/jvm/${name}.java`]);
  return [jdk("java"), "-cp", classes, name];
}

test("the page of a real JVM opens on its managed code", async () => {
  const file = scratchFile("html");
  hotwick("record", "-o", file, "--source", "../tests/workloads", "--", ...java("Split"), "2");

  const browser = await launch();
  await visit(browser, file, async (report) => {
    assert.match(await report.text(".summary"), /^Runtime HotSpot \d.* dropped.* unnamed/);
    assert.match(await report.tooltip(5, 1), /^Split.main Managed/);
    assert.match(await report.tooltip(5, 2), /^Split.sixty Managed.*(inlined|compiled)/);
    assert.equal((await report.methods())[0], "Split.mix");
    await report.keys("s");
    assert.match(await report.tooltip(5, 1), / Native · /);
    await report.keys("m", "l");
    assert.match(await report.text(".source .heading"), /jvm\/Split.java$/);
    assert.match(await report.text(".source [aria-selected=true]"), /% \d+ \w/);
  }).finally(() => browser.close());
});

test("the page of every event has the figures of the report", async () => {
  const [recording, file] = [scratchFile("wick"), scratchFile("html")];
  hotwick("record", "-e", "all", "-o", recording, "--", ...java("Locks"), "1");
  hotwick("export", recording, "-f", "html", "-o", file);
  const [wall, locks, exceptions, [runtime]] = ["wall", "locks", "exceptions", "runtime"].map(
    (event) => JSON.parse(hotwick("report", recording, "--json", "-e", event))[event],
  );

  const browser = await launch();
  await visit(browser, file, async (report) => {
    async function has(selector: string, ...parts: string[]): Promise<void> {
      const text = await report.text(selector);
      for (const part of parts) assert.ok(text.includes(part), `"${text}" lacks "${part}"`);
    }
    const open = (name: string) => report.page.locator(".tabs").getByText(name).click();

    await open("Wall");
    await has(".summary", `Wall time ${formatTime(wall.wall_ns)} Idle ${formatTime(wall.idle_ns)}`);
    await has(".wall tbody tr:first-child", formatTime(wall.sites[0].wall_ns));
    await report.press("Stacks");
    await has(".narrowing", `Blocked ${formatTime(wall.states.blocked)}`);

    await open("Locks");
    await has(".summary", `Waited ${formatTime(locks.wait_ns)}`, formatCount(locks.waits));
    const [{ wait_ns, longest_ns }] = locks.sites;
    await has(".locks tbody tr:first-child", formatTime(wait_ns), formatTime(longest_ns));

    await open("Exceptions");
    await has(".summary", `Thrown ${formatCount(exceptions.count)} `);

    await open("Runtime");
    await has(".counts", `Class load ${formatCount(runtime.counts.class_load)} `);
    await has(".runtime", `${formatCount(runtime.compilations.count)} compilation`);
  }).finally(() => browser.close());
});
