import { Kind } from "../../src/profile/payload";
import { Script } from "./recordings";

/**
 * 12 seconds of CPU samples alone:
 *
 *   main     0-8 in Cart.total, a quarter on line 3 and the rest in HashMap.get from line 4
 *   timer    200-300 ms into every second in Index.find, line 7, which calls HashMap.get
 *   GC       10-10.8 in native code
 */
export function timedShop(): Script {
  const script = new Script().process("hotspot", "21.0.4", ["java", "-jar", "shop.jar"]);
  const [main, timer, gc] = ["main", "timer", "GC"].map((name) => script.thread(name));
  const at = (name: string, line: number) =>
    script.frame(name, Kind.managed, 0, "", `${name.split(".").at(-2)}.java`, line);
  const run = [at("java.lang.Thread.run", 1), at("com.shop.Main.run", 9)];
  const [sum, look] = [3, 4].map((line) => at("com.shop.Cart.total", line));
  const [find, get] = [at("com.shop.Index.find", 7), at("java.util.HashMap.get", 2)];
  const mark = script.frame("G1::mark", Kind.runtime);
  for (let ms = 0; ms < 12_000; ms += 10) {
    if (ms < 8000) script.sample(main, 1, ms % 40 === 0 ? [...run, sum] : [...run, look, get], ms);
    if (ms % 1000 >= 200 && ms % 1000 < 300) script.sample(timer, 1, [...run, find, get], ms);
    if (ms >= 10_000 && ms < 10_800) script.sample(gc, 1, [mark], ms);
  }
  return script;
}
