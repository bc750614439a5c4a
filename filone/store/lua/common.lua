-- The files here are joined into one script. Each `ops` function takes one decoded JSON object.
local ops = {}

local FORMAT = 1
local RECORD_OVERHEAD = 2048 -- bytes charged for a record's indexes and events

-- What belongs to no owner. Members of the sorted sets are `owner:id`.
local SYSTEM = 'filone:system' -- bytes stored, and when the reaper last ran
local TURNS = 'filone:turns' -- owners with queued jobs, by when each was last served
local LEASES = 'filone:leases' -- running jobs, by when their lease ends
local EXPIRING = 'filone:expiring' -- ended jobs, by when to delete them
local LOOSE = 'filone:loose' -- blobs that no record holds, by when to delete them
local WORKERS = 'filone:workers' -- ready workers, by when to presume them gone

local call = redis.call
local clock = call('TIME')
local now = clock[1] + clock[2] / 1e6

local function key(owner, ...)
  return table.concat({ 'filone:owner', owner, ... }, ':')
end

local function split(member)
  return string.match(member, '^([^:]+):(.+)$')
end

local function due(set, most)
  return call('ZRANGEBYSCORE', set, '-inf', now, 'LIMIT', 0, most)
end

local function set_fields(hash, fields)
  for name, value in pairs(fields) do
    call('HSET', hash, name, value)
  end
end

local function get_fields(hash)
  local flat, fields = call('HGETALL', hash), {}
  for i = 1, #flat, 2 do
    fields[flat[i]] = flat[i + 1]
  end
  return fields
end

-- Adds to the bytes that `hash` is charged for; a negative number gives them back.
local function charge(owner, hash, bytes)
  for _, account in ipairs({ hash, key(owner, 'account'), SYSTEM }) do
    call('HINCRBY', account, 'bytes', bytes)
  end
end

local function delete_charged(owner, hash)
  charge(owner, hash, 0 - (call('HGET', hash, 'bytes') or 0))
  call('DEL', hash)
end

local function exceeds(budget, bytes)
  return (call('HGET', SYSTEM, 'bytes') or 0) + bytes > budget
end

function ops.usage(a)
  return {
    call('HGET', key(a.owner, 'account'), 'bytes') or 0,
    call('ZCARD', key(a.owner, 'datasets')),
    call('ZCARD', key(a.owner, 'jobs')),
  }
end
