-- A blob is a set of chunks. Its ledger entry counts its bytes and the records that hold it.
local DRAFT_SECONDS = 900 -- how long a writer may be silent before its blob is swept away

local function blob_exists(owner, id)
  return call('EXISTS', key(owner, 'blob', id)) == 1
end

function ops.reserve(a)
  if not a.first and not blob_exists(a.owner, a.blob) then
    return 'swept'
  end
  if exceeds(a.budget, a.bytes) then
    return 'full'
  end
  charge(a.owner, key(a.owner, 'blob', a.blob), a.bytes)
  call('ZADD', LOOSE, now + DRAFT_SECONDS, a.owner .. ':' .. a.blob)
  return 'ok'
end

local function hold(owner, id)
  if not blob_exists(owner, id) then
    return false
  end
  call('HINCRBY', key(owner, 'blob', id), 'holders', 1)
  call('ZREM', LOOSE, owner .. ':' .. id)
  return true
end

local function release(owner, id)
  if call('HINCRBY', key(owner, 'blob', id), 'holders', -1) == 0 then
    call('ZADD', LOOSE, now, owner .. ':' .. id)
  end
end

-- Does nothing to a blob that a record holds.
local function abandon(owner, id, delay)
  call('ZADD', LOOSE, 'XX', now + delay, owner .. ':' .. id)
end

function ops.abandon(a)
  abandon(a.owner, a.blob, 0)
end

-- The caller deletes their chunks, then calls `forget`; if it dies first, they come up again.
function ops.condemn()
  local members = due(LOOSE, 200)
  for _, member in ipairs(members) do
    local owner, id = split(member)
    delete_charged(owner, key(owner, 'blob', id))
  end
  return members
end

function ops.forget(a)
  call('ZREM', LOOSE, unpack(a.members))
end
