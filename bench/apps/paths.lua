-- Makes wrk ask for each of the script's arguments in turn.
local requests, sent = {}, 0

function init(paths)
  for i, path in ipairs(paths) do requests[i] = wrk.format("GET", path) end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

-- Times are in microseconds.
function done(summary, latency)
  print(string.format("SERVED %d %d %d", summary.requests, summary.duration, latency:percentile(99)))
end
