-- The files here are joined into one script. Each `ops` function takes one decoded JSON object.
local ops = {}

local FORMAT = 1
local RECORD_OVERHEAD = 2048 -- bytes charged for a record's indexes and events

-- What belongs to no owner. Members of the sorted sets are `owner:id`.
local SYSTEM = 'filone:system' -- bytes stored, messages sent, and when the reaper last ran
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
  local flat = {}
  for name, value in pairs(fields) do
    table.insert(flat, name)
    table.insert(flat, value)
  end
  if #flat > 0 then
    call('HSET', hash, unpack(flat))
  end
end

local function get_fields(hash)
  local flat, fields = call('HGETALL', hash), {}
  for i = 1, #flat, 2 do
    fields[flat[i]] = flat[i + 1]
  end
  return fields
end

local function size_of(fields)
  local bytes = 0
  for _, value in pairs(fields) do
    bytes = bytes + #tostring(value)
  end
  return bytes
end

-- A hash is charged to the accounts' `bytes`, unless it names another `meter` of theirs.
local function charge_accounts(owner, bytes, meter)
  call('HINCRBY', key(owner, 'account'), meter or 'bytes', bytes)
  call('HINCRBY', SYSTEM, meter or 'bytes', bytes)
end

local function charge(owner, hash, bytes, meter)
  call('HINCRBY', hash, 'bytes', bytes)
  charge_accounts(owner, bytes, meter)
end

-- Deletes first: a Redis at its `maxmemory` lets a script write only once it has begun to.
local function delete_charged(owner, hash)
  local bytes, meter = unpack(call('HMGET', hash, 'bytes', 'meter'))
  call('DEL', hash)
  charge_accounts(owner, 0 - (bytes or 0), meter)
end

-- Names the budget that these bytes would exceed, if any.
local function shortage(owner, budget, bytes, meter)
  local function exceeds(account, most)
    return (call('HGET', account, meter or 'bytes') or 0) + bytes > most
  end
  if budget and exceeds(SYSTEM, budget.total) then
    return 'full'
  elseif budget and exceeds(key(owner, 'account'), budget.owner) then
    return 'owner full:' .. budget.owner
  end
end
