-- A blob is a set of chunks. Its ledger entry counts its bytes and the records that hold it.
-- Until a record holds it, a blob lasts as long as the attempt that writes it, or if it is an
-- upload, until its writer falls silent.
local UPLOAD_SILENCE = 900
local LAST_WRITES = 2 -- seconds for chunks on their way from an attempt that has been stopped
local CHECKPOINT_ROOM = 0.25 -- as a share of a budget

local function blob_exists(owner, id)
  return call('EXISTS', key(owner, 'blob', id)) == 1
end

-- Only an API knows the owners, so a job's writer goes by the share that was last noted for its own.
-- Checkpoints have room beside the budget, so that they never crowd out what must be kept.
local function budget_of(a)
  local noted = a.writer and tonumber(call('HGET', key(a.owner, 'account'), 'budget'))
  local share = a.writer and a.writer.meter and CHECKPOINT_ROOM or 1
  return { total = a.budget.total * share, owner = (noted or a.budget.owner) * share }
end

function ops.reserve(a)
  if not a.first and not blob_exists(a.owner, a.blob) then
    return 'swept'
  end
  local meter = a.writer and a.writer.meter
  local refusal = shortage(a.owner, budget_of(a), a.bytes, meter)
  if refusal then
    return refusal
  end
  local blob = key(a.owner, 'blob', a.blob)
  charge(a.owner, blob, a.bytes, meter)
  set_fields(blob, a.writer or {})
  call('ZADD', LOOSE, now + (a.writer and LAST_WRITES or UPLOAD_SILENCE), a.owner .. ':' .. a.blob)
  return 'ok'
end

local function hold(owner, id)
  if not blob_exists(owner, id) then
    return false
  end
  call('HINCRBY', key(owner, 'blob', id), 'holders', 1)
  call('HDEL', key(owner, 'blob', id), 'job')
  call('ZREM', LOOSE, owner .. ':' .. id)
  return true
end

local function release(owner, id)
  if call('HINCRBY', key(owner, 'blob', id), 'holders', -1) == 0 then
    call('ZADD', LOOSE, now, owner .. ':' .. id)
  end
end

-- Does nothing to a blob that a record holds.
function ops.abandon(a)
  call('HDEL', key(a.owner, 'blob', a.blob), 'job')
  call('ZADD', LOOSE, 'XX', now, a.owner .. ':' .. a.blob)
end

local function is_being_written(owner, blob)
  local job, attempt = unpack(call('HMGET', blob, 'job', 'attempt'))
  local state = job and call('HMGET', key(owner, 'job', job), 'status', 'attempt')
  return state and state[1] == 'running' and state[2] == attempt
end

-- The caller deletes their chunks; if it dies first, they come up again.
function ops.condemn()
  local members = {}
  for _, member in ipairs(due(LOOSE, 500)) do
    local owner, id = split(member)
    local blob = key(owner, 'blob', id)
    if tonumber(call('HGET', blob, 'holders') or 0) > 0 then
      call('ZREM', LOOSE, member) -- a repeated write arrived after a record took it
    elseif is_being_written(owner, blob) then
      call('ZADD', LOOSE, now + LAST_WRITES, member)
    else
      delete_charged(owner, blob)
      table.insert(members, member)
    end
  end
  return members
end
