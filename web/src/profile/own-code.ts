import { Kind } from "./payload";
import { type Profile, ROOT } from "./profile";

/** Stands for the stacks that have none of the program's code. */
export const OTHER_CODE = "[other code]";

function extended(column: Int32Array, last: number): Int32Array {
  const longer = new Int32Array(column.length + 1);
  longer.set(column);
  longer[column.length] = last;
  return longer;
}

/**
 * Leaves the program's own frames, each with the time of the other code that it calls, and the types
 * below them. No sample is lost, and every method keeps its index. The nodes that are left out stay
 * in the tree, without samples and without children.
 */
export function keepOwnCode(profile: Profile): Profile {
  const { nodes, methods, frames, cells } = profile;
  const other = nodes.count;
  const parent = extended(nodes.parent, ROOT);
  const nearestKept = new Int32Array(nodes.count);
  const hasOwnCode = new Uint8Array(nodes.count);
  for (let node = ROOT + 1; node < nodes.count; node++) {
    const [method, above] = [nodes.method[node], nodes.parent[node]];
    const kind = methods.kind[method];
    const isKept = methods.isOwn[method] || kind === Kind.type || kind === Kind.process;
    parent[node] = nearestKept[above];
    nearestKept[node] = isKept ? node : parent[node];
    hasOwnCode[node] = hasOwnCode[above] | methods.isOwn[method];
  }
  const method = methods.name.length;
  return {
    ...profile,
    methods: {
      name: [...methods.name, OTHER_CODE],
      kind: [...methods.kind, Kind.marker],
      isOwn: [...methods.isOwn, 0],
      origin: [...methods.origin, methods.origins.length],
      origins: [...methods.origins, []],
    },
    frames: {
      method: [...frames.method, method],
      form: [...frames.form, 0],
      tier: [...frames.tier, 0],
      line: [...frames.line, 0],
      file: [...frames.file, 0],
      files: frames.files,
    },
    nodes: {
      count: nodes.count + 1,
      parent,
      frame: extended(nodes.frame, frames.method.length),
      method: extended(nodes.method, method),
      maxDepth: nodes.maxDepth,
    },
    cells: {
      ...cells,
      node: cells.node.map((node) => (hasOwnCode[node] ? nearestKept[node] : other)),
    },
  };
}
