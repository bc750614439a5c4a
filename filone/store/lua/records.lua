-- What data sets, jobs and models share: a hash, a place in sorted indexes, and an idempotency key.
local MOST_SCANNED = 5000 -- index entries that one listing examines
local PAGE_BYTES = 8 * 2 ^ 20 -- a page ends early past this, since Redis serves nobody meanwhile

local function index(owner, kind, field, value)
  return field and key(owner, kind .. 's', field, value) or key(owner, kind .. 's')
end

local function reply(outcome, hash)
  return { outcome, hash and call('HGETALL', hash) or {} }
end

-- The reply to an earlier request with the same idempotency key, if there was one.
local function replay(owner, kind, idempotency)
  local id = idempotency and call('GET', key(owner, 'idempotency', kind, idempotency.key))
  if not id then
    return nil
  end
  local hash = key(owner, kind, id)
  if call('HGET', hash, 'fingerprint') ~= idempotency.fingerprint then
    return reply('mismatch')
  end
  return reply('replayed', hash)
end

function ops.replay(a)
  return replay(a.owner, a.kind, a.idempotency) or reply('new')
end

local INDEXED = { dataset = { 'name' }, job = { 'status', 'algorithm', 'dataset' }, model = {} }

-- `admit` takes the blobs that the record needs, or else returns why it cannot be made.
local function create(a, kind, admit)
  local hash, bytes = key(a.owner, kind, a.fields.id), RECORD_OVERHEAD + size_of(a.fields)
  if call('EXISTS', hash) == 1 then
    return reply('created', hash) -- the caller lost our first reply
  end
  local earlier = replay(a.owner, kind, a.idempotency)
  if earlier then
    return earlier
  end
  local refusal = shortage(a.owner, a.budget, bytes) or admit()
  if refusal then
    return reply(refusal)
  end
  local sequence = call('HINCRBY', key(a.owner, 'account'), 'sequence', 1)
  set_fields(key(a.owner, 'account'), { budget = a.budget and a.budget.owner })
  set_fields(hash, a.fields)
  set_fields(hash, { format = FORMAT, sequence = sequence, created_at = now })
  charge(a.owner, hash, bytes)
  call('ZADD', index(a.owner, kind), sequence, a.fields.id)
  for _, field in ipairs(INDEXED[kind]) do
    call('ZADD', index(a.owner, kind, field, a.fields[field]), sequence, a.fields.id)
  end
  if a.idempotency then
    call('SET', key(a.owner, 'idempotency', kind, a.idempotency.key), a.fields.id)
    set_fields(hash, { idempotency_key = a.idempotency.key, fingerprint = a.idempotency.fingerprint })
  end
  return reply('created', hash)
end

local function create_holder(a, kind)
  return create(a, kind, function() return not hold(a.owner, a.fields.blob) and 'swept' end)
end

-- Returns how many records it deleted.
local function delete_record(owner, kind, id)
  local record = get_fields(key(owner, kind, id))
  if not record.id then
    return 0
  end
  call('ZREM', index(owner, kind), record.id)
  for _, field in ipairs(INDEXED[kind]) do
    call('ZREM', index(owner, kind, field, record[field]), record.id)
  end
  if record.idempotency_key then
    call('DEL', key(owner, 'idempotency', kind, record.idempotency_key))
  end
  if record.blob then
    release(owner, record.blob)
  end
  delete_charged(owner, key(owner, kind, record.id))
  return 1
end

-- Newest first. Returns the sequence number to continue before (0 at the end), and the records.
function ops.list(a)
  local indexes = { index(a.owner, a.kind) }
  for field, value in pairs(a.filters) do
    table.insert(indexes, index(a.owner, a.kind, field, value))
  end
  table.sort(indexes, function(x, y) return call('ZCARD', x) < call('ZCARD', y) end)
  local records, bytes, before = {}, 0, a.before or math.huge
  for _ = 1, MOST_SCANNED do
    local found = call('ZREVRANGEBYSCORE', indexes[1], before - 1, 0, 'WITHSCORES', 'LIMIT', 0, 1)
    if #found == 0 then
      return { 0, records }
    end
    local matches = true
    for i = 2, #indexes do
      matches = matches and call('ZSCORE', indexes[i], found[1])
    end
    if matches and (#records == a.limit or bytes > PAGE_BYTES) then
      break
    elseif matches then
      local hash = key(a.owner, a.kind, found[1])
      table.insert(records, call('HGETALL', hash))
      bytes = bytes + call('HGET', hash, 'bytes')
    end
    before = tonumber(found[2])
  end
  return { before, records }
end
