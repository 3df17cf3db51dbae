// Usage: node chdb_server.cjs FOLDER
// Puts as much of ClickHouse's HTTP interface as hotwick uses before chdb, and prints its URL.

const { writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { join } = require("node:path");
const { buffer } = require("node:stream/consumers");
const { gunzipSync } = require("node:zlib");
const { Session } = require("chdb");

const folder = process.argv[2];
const session = new Session(join(folder, "data"));
const BINARY = " FORMAT RowBinary";
let inserts = 0;

async function run(request) {
  const { query, ...settings } = Object.fromEntries(new URL(request.url, "http://x").searchParams);
  const body = await buffer(request);
  if (query === undefined) {
    const sql = body.toString();
    const binary = sql.endsWith(BINARY);
    const format = binary ? "RowBinary" : "TabSeparatedRaw";
    return (await session.queryAsync(binary ? sql.slice(0, -BINARY.length) : sql, { format })).bytes();
  }
  const rows = join(folder, `rows-${++inserts}`);
  writeFileSync(rows, gunzipSync(body));
  const changes = Object.entries(settings).map((pair) => pair.join(" = "));
  await session.queryAsync(query.replace(BINARY, ` FROM INFILE '${rows}' SETTINGS ${changes}${BINARY}`));
  return "";
}

const server = createServer((request, response) => {
  run(request).then(
    (bytes) => response.end(bytes),
    (error) => response.writeHead(500).end(error.message.replace(/^.*?(?=Code: )/s, "")),
  );
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
