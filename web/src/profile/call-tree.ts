import { type Direction, type Measure, towardsCallers, towardsLeaves } from "./direction";
import { Kind } from "./payload";
import { NO_METHOD, type Profile, ROOT } from "./profile";

/** One box of the graph: every node that is reached by the same sequence of methods. */
export class Call {
  readonly depth: number;
  total = 0;
  /** The samples to its left. */
  start = 0;
  /** The nodes that it merges, and the samples that each brings. */
  readonly nodes: number[] = [];
  readonly samples: number[] = [];
  /** Filled by `CallTree.children`. */
  expanded: Call[] | null = null;

  constructor(
    readonly method: number,
    readonly parent: Call | null,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  add(node: number, samples: number): void {
    this.nodes.push(node);
    this.samples.push(samples);
    this.total += samples;
  }

  sum(measure: Measure): number {
    return this.nodes.reduce((sum, node, index) => sum + measure(node, this.samples[index]), 0);
  }

  /** From the root to this call. */
  ancestry(): Call[] {
    const calls: Call[] = [];
    for (let call: Call | null = this; call; call = call.parent) calls.push(call);
    return calls.reverse();
  }

  /** The methods that lead from the root to it. */
  path(): number[] {
    return this.ancestry()
      .slice(1)
      .map(({ method }) => method);
  }

  contains(other: Call): boolean {
    return other.ancestry()[this.depth] === this;
  }
}

/**
 * The graph's tree. Children are made when first asked for: an inverted tree can have tens of
 * millions of calls, of which a screen shows a few thousand.
 */
export class CallTree {
  readonly root = new Call(NO_METHOD, null);
  readonly direction: Direction;

  constructor(
    readonly profile: Profile,
    parent: Int32Array,
    private readonly nodeSelf: Float64Array,
    readonly inverted: boolean,
  ) {
    this.direction = (inverted ? towardsCallers : towardsLeaves)(profile.nodes, parent, nodeSelf);
    let all = 0;
    for (let node = ROOT; node < nodeSelf.length; node++) all += nodeSelf[node];
    this.root.add(ROOT, all);
  }

  /** Widest first. */
  children(call: Call): Call[] {
    call.expanded ??= this.expand(call);
    return call.expanded;
  }

  /** The samples in which this very call was running, or the bytes that it allocated itself. */
  self(call: Call): number {
    const isType = ({ method }: Call) => this.profile.methods.kind[method] === Kind.type;
    if (this.inverted)
      return call.depth === 1 || (call.parent && isType(call.parent)) ? call.total : 0;
    const types = this.children(call).filter(isType);
    return types.reduce(
      (sum, type) => sum + type.total,
      call.sum((node) => this.nodeSelf[node]),
    );
  }

  /** This tree's call that has the most of the way to `call`, which may be another tree's. */
  closestTo(call: Call): Call {
    return this.follow(call.path());
  }

  /** The call that has the most of the way through `methods`. */
  follow(methods: number[]): Call {
    let found = this.root;
    for (const method of methods) {
      const child = this.children(found).find((candidate) => candidate.method === method);
      if (!child) break;
      found = child;
    }
    return found;
  }

  private expand(call: Call): Call[] {
    const byMethod = new Map<number, Call>();
    const visit = (node: number, samples: number) => {
      const method = this.profile.nodes.method[node];
      let child = byMethod.get(method);
      if (!child) {
        child = new Call(method, call);
        byMethod.set(method, child);
      }
      child.add(node, samples);
    };
    for (let index = 0; index < call.nodes.length; index++) {
      this.direction.step(call.nodes[index], call.samples[index], visit);
    }
    const children = [...byMethod.values()].sort(
      (a, b) => b.total - a.total || a.method - b.method,
    );
    let start = call.start;
    for (const child of children) {
      child.start = start;
      start += child.total;
    }
    return children;
  }
}
