-- Applies one batch and moves its sources' positions, as one step. keys.py describes what is stored, and
-- writes.py what is sent. A script is not rolled back, so everything that can refuse comes before any write.
--
-- ARGV: reposts, other operations, then (source, before, after) for each position.
-- Returns {"conflict", source, stored position}, or {"ok", name, change, name, change, ...} of the counts.

local call, sub, byte, char, concat = redis.call, string.sub, string.byte, string.char, table.concat
local P = "stance:"
local REPOST, POST = 0, 4
local KINDS = { [0] = "reposts", "favor", "against", "unclear", "posts" }

local moved = 0
for i = 3, #ARGV, 3 do
  local stored = call("HGET", P .. "positions", ARGV[i]) or ""
  if stored ~= ARGV[i + 1] then
    if stored ~= ARGV[i + 2] then return { "conflict", ARGV[i], stored } end
    moved = moved + 1
  end
end
if moved > 0 then -- sent again after a lost reply, unless only some of its sources are there already
  if moved * 3 == #ARGV - 2 then return { "ok" } end
  return { "conflict", ARGV[3], call("HGET", P .. "positions", ARGV[3]) or "" }
end

-- A full server refuses a script's first write only, so this one stands for them all.
local version = call("HINCRBY", P .. "meta", "version", 1)
local cutoff = tonumber(call("HGET", P .. "meta", "cutoff") or 0)
local anyone_forgotten = call("EXISTS", P .. "forgotten") == 1
local retired = {}
for _, leader in ipairs(call("SMEMBERS", P .. "retired")) do retired[struct.pack("<H", leader)] = true end

local counts, logs, latest, unseen = {}, {}, {}, { tombstones = {}, fleeting = {} }

local function count(name, by) counts[name] = (counts[name] or 0) + by end
local function hour_of(time) return (time - time % 3600) / 3600 end
local function time_of(entry) return (struct.unpack("<I4", entry, 12)) end
local function quotes_key(entry) return P .. "quotes:" .. hour_of(time_of(entry)) end
local function is_quote(entry) return #entry > 1 and byte(entry, 11) > REPOST and byte(entry, 11) < POST end
local function forgotten(account) return anyone_forgotten and call("SISMEMBER", P .. "forgotten", account) == 1 end
local function place(id) return "stance:l:" .. sub(id, 1, 2) .. char(byte(id, 3) % 4), sub(id, 3) end

local function log(id, entry, time, sign)
  local hour = hour_of(time)
  local records = logs[hour]
  if not records then
    records = {}
    logs[hour], latest[hour] = records, time
  elseif time > latest[hour] then
    latest[hour] = time
  end
  records[#records + 1] = id .. sub(entry, 1, 11) .. sign
end

-- Counting, and its inverse ---------------------------------------------------------------------------

local function weigh(entry, name)
  local kind = byte(entry, 11)
  count(KINDS[kind], 1)
  if kind == POST then return end
  local key = "stance:w:" .. sub(entry, 1, 8)
  if call("HINCRBY", key, sub(entry, 9, 11), "1") == 1 then call("HSETNX", key, "id", name) end
end

local function unweigh(entry)
  local kind = byte(entry, 11)
  count(KINDS[kind], -1)
  if kind == POST then return end
  local key, field = "stance:w:" .. sub(entry, 1, 8), sub(entry, 9, 11)
  if call("HINCRBY", key, field, "-1") == 0 then
    call("HDEL", key, field)
    if call("HLEN", key) == 1 then call("DEL", key) end
  end
end

local function stop_waiting(id, claim)
  if call("SREM", P .. "waiting:" .. claim, id) == 0 then return false end
  count("waiting", -1)
  if call("EXISTS", P .. "waiting:" .. claim) == 0 then call("HDEL", P .. "ready", claim) end
  return true
end

local function uncount(id, entry)
  unweigh(entry)
  if is_quote(entry) then
    stop_waiting(id, sub(call("HGET", quotes_key(entry), id), 16, 23))
    call("HDEL", quotes_key(entry), id)
  end
end

-- A tombstone is "d" (deleted) or "r" (replaced by an edit); in upper case once its event has been seen.
-- Returns true if the event is new and now counts.
local function admit(id, entry, time, name)
  if time < cutoff then return count("rejected:expired", 1) end
  if anyone_forgotten and (forgotten(sub(entry, 1, 8)) or retired[sub(entry, 9, 10)]) then
    return count("rejected:erased", 1)
  end
  local key, field = place(id)
  if call("HSETNX", key, field, entry) == 1 then
    count("applied", 1)
    weigh(entry, name)
    log(id, entry, time, "\1")
    return true
  end
  local stored = call("HGET", key, field)
  if stored ~= "d" and stored ~= "r" then return count("duplicate", 1) end
  count("applied", 1)
  call("HSET", key, field, string.upper(stored))
  log(id, entry, time, "\0") -- counts nothing, but lets erasure and retention find the tombstone
end

local function deleted(id)
  local stored = call("HGET", place(id))
  return stored == "d" or stored == "D"
end

-- Puts a tombstone on an id. Returns whether anything of it was known.
local function bury(id, letter, time, shelf)
  local key, field = place(id)
  local stored = call("HGET", key, field)
  local had_text = letter == "d" and call("HDEL", P .. "claims", id) == 1
  if stored and #stored > 1 then
    uncount(id, stored)
    log(id, stored, time_of(stored), "\255")
  elseif not stored then
    local ids = unseen[had_text and "tombstones" or shelf]
    ids[#ids + 1], ids.time = id, math.max(ids.time or 0, time)
  end
  local seen = stored and stored ~= "d" and stored ~= "r"
  call("HSET", key, field, seen and string.upper(letter) or letter)
  return stored or had_text
end

-- Deleting any version of an edited post deletes them all.
local function delete(first, time, shelf)
  local ids, known = { first }, false
  while #ids > 0 do
    local id = table.remove(ids)
    if not deleted(id) then
      known = bury(id, "d", time, shelf) or known
      local others = call("HGET", P .. "versions", id) or ""
      for at = 1, #others, 8 do ids[#ids + 1] = sub(others, at, at + 7) end
    end
  end
  return known
end

local function link(id, other)
  local others = call("HGET", P .. "versions", id) or ""
  if not string.find(others, other, 1, true) then call("HSET", P .. "versions", id, others .. other) end
end

-- Operations. Each reads its arguments at `at` and returns where the next one starts. -------------------

local ops, operations = ARGV[2], {}

function operations.post(at)
  local id, entry, after = struct.unpack("<c8c15", ops, at)
  admit(id, entry, time_of(entry))
  return after
end

function operations.quote(at)
  local id, entry, name, claim, body, waits, after = struct.unpack("<c8c15I4c0c8I4c0B", ops, at)
  if admit(id, entry, time_of(entry), name) then
    call("HSET", quotes_key(entry), id, entry .. claim .. body)
    if waits == 1 then -- its claim may have come since the writer looked
      call("SADD", P .. "waiting:" .. claim, id)
      count("waiting", 1)
      local text = call("HGET", P .. "claims", claim)
      if text then call("HSET", P .. "ready", claim, sub(text, 13)) end
    end
  end
  return after
end

function operations.judge(at)
  local id, claim, kind, body, after = struct.unpack("<c8c8c1I4c0", ops, at)
  if stop_waiting(id, claim) then
    local key, field = place(id)
    local old = call("HGET", key, field)
    local new = sub(old, 1, 10) .. kind .. sub(old, 12)
    call("HSET", key, field, new)
    call("HSET", quotes_key(new), id, new .. claim .. body)
    weigh(new, "") -- first, so that the follower's hash never empties and loses its name
    unweigh(old)
    log(id, old, time_of(old), "\255")
    log(id, new, time_of(new), "\1")
  end
  return after
end

function operations.claim(at)
  local id, author, time, own, text, after = struct.unpack("<c8c8I4BI4c0", ops, at)
  if time < cutoff or forgotten(author) or deleted(id) then return after end
  -- A post's own text replaces a copy, which may have been cut short.
  call(own == 1 and "HSET" or "HSETNX", P .. "claims", id, author .. struct.pack("<I4", time) .. text)
  if call("EXISTS", P .. "waiting:" .. id) == 1 then call("HSET", P .. "ready", id, text) end
  return after
end

function operations.delete(at)
  local id, time, firehose, after = struct.unpack("<c8I4B", ops, at)
  if deleted(id) then
    count("duplicate", 1)
  elseif time < cutoff and not call("HGET", place(id)) and call("HEXISTS", P .. "claims", id) == 0 then
    count("rejected:expired", 1)
  else
    local known = delete(id, time, firehose == 1 and "fleeting" or "tombstones")
    count((known or firehose == 0) and "applied" or "ignored", 1)
  end
  return after
end

function operations.replace(at)
  local new, old, author, time, after = struct.unpack("<c8c8c8I4", ops, at)
  if time < cutoff or forgotten(author) then return after end
  link(new, old)
  link(old, new)
  if deleted(old) or deleted(new) then
    delete(old, time, "tombstones")
    delete(new, time, "tombstones")
  else
    bury(old, "r", time, "tombstones")
  end
  return after
end

function operations.account(at)
  local account, time, standing, must_be_known, after = struct.unpack("<c8I4c1B", ops, at)
  if must_be_known == 1 and call("EXISTS", P .. "w:" .. account) == 0 then
    count("ignored", 1)
  elseif standing == "d" then
    local new = call("SADD", P .. "forgotten", account) == 1
    if new then call("SADD", P .. "erasing", account) end
    anyone_forgotten = true
    count(new and "applied" or "duplicate", 1)
  elseif forgotten(account) then
    count("rejected:erased", 1)
  else -- the latest word stands; at the same second, hiding does
    local stored, hidden = call("HGET", P .. "standing", account), standing == "h" and 1 or 0
    local since, was_hidden = -1, 0
    if stored then since, was_hidden = struct.unpack("<I4B", stored) end
    local new = time > since or time == since and hidden > was_hidden
    if new then call("HSET", P .. "standing", account, struct.pack("<I4B", time, hidden)) end
    count(new and "applied" or "duplicate", 1)
  end
  return after
end

function operations.gap(at)
  local start, stop, after = struct.unpack("<I4I4", ops, at)
  count(call("ZADD", P .. "gaps", stop, start .. " " .. stop) == 1 and "applied" or "duplicate", 1)
  return after
end

function operations.reject(at)
  local reason, time, record, blanked, words, after = struct.unpack("<I4c0I4I4c0I4c0I4c0", ops, at)
  for word = 1, anyone_forgotten and #words or 0, 8 do
    if forgotten(sub(words, word, word + 7)) then record = blanked end
  end
  call("ZADD", P .. "rejected", "NX", time, record)
  count("rejected:" .. reason, 1)
  return after
end

function operations.tally(at)
  local name, by, after = struct.unpack("<I4c0I4", ops, at)
  count(name, by)
  return after
end

-- Erasure and retention: takes the id out of the ledger altogether. The caller cleans the log.
function operations.erase(at)
  local id, only_unseen, after = struct.unpack("<c8B", ops, at)
  local stored = call("HGET", place(id))
  if stored and (only_unseen == 0 or stored == "d" or stored == "r") then
    if #stored > 1 then uncount(id, stored) end
    call("HDEL", place(id))
    call("HDEL", P .. "versions", id)
  end
  return after
end

-- The batch -------------------------------------------------------------------------------------------

local reposts, at = ARGV[1], 1
while at <= #reposts do
  local id, entry, name
  id, entry, name, at = struct.unpack("<c8c15I4c0", reposts, at)
  admit(id, entry, time_of(entry), name)
end

at = 1
while at <= #ops do
  local name, arguments = struct.unpack("s", ops, at)
  at = operations[name](arguments)
end

for hour, records in pairs(logs) do
  call("RPUSH", P .. "log:" .. hour, concat(records))
  call("ZADD", P .. "changes", version, hour)
  if latest[hour] > tonumber(call("ZSCORE", P .. "hours", hour) or -1) then
    call("ZADD", P .. "hours", latest[hour], hour)
  end
end
for shelf, ids in pairs(unseen) do
  if #ids > 0 then call("ZADD", P .. shelf, ids.time, concat(ids)) end
end
for i = 3, #ARGV, 3 do call("HSET", P .. "positions", ARGV[i], ARGV[i + 2]) end

local reply = { "ok" }
for name, by in pairs(counts) do
  call("HINCRBY", P .. "counts", name, by)
  reply[#reply + 1] = name
  reply[#reply + 1] = by
end
return reply
