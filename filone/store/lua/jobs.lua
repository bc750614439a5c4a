-- A job's life: queued, running (back to queued if its worker is lost), then one of three ends.
-- An owner's queue is its index of queued jobs, so a requeued job keeps its place.
local LAST_WRITES = 2 -- seconds for a stopped attempt to notice, before its chunks are swept

local function load_job(owner, id)
  local hash = key(owner, 'job', id)
  local job = get_fields(hash)
  job.owner, job.hash, job.member = owner, hash, owner .. ':' .. id
  return job
end

local function is_active(job)
  return job.status == 'queued' or job.status == 'running'
end

local function result_blob(job)
  return job.id .. '.' .. job.attempt
end

local function announce(job, event, data)
  local number = call('HINCRBY', job.hash, 'events', 1)
  call('XADD', key(job.owner, 'events', job.id), '0-' .. number, 'event', event, 'data', data)
end

local function enter(job, status)
  call('ZREM', index(job.owner, 'job', 'status', job.status), job.id)
  call('ZADD', index(job.owner, 'job', 'status', status), job.sequence, job.id)
  call('HSET', job.hash, 'status', status)
  if job.status == 'running' then
    call('ZREM', LEASES, job.member)
    abandon(job.owner, result_blob(job), LAST_WRITES)
  end
  if status == 'queued' then
    call('ZADD', TURNS, 'NX', now, job.owner)
  elseif call('EXISTS', index(job.owner, 'job', 'status', 'queued')) == 0 then
    call('ZREM', TURNS, job.owner)
  end
  job.status = status
  announce(job, 'status', cjson.encode({ id = job.id, status = status }))
end

local function end_job(job, status, fields)
  set_fields(job.hash, fields)
  call('HSET', job.hash, 'finished_at', now)
  for _, value in pairs(fields) do
    charge(job.owner, job.hash, #value)
  end
  release(job.owner, job.data)
  if job.expires_in then
    call('ZADD', EXPIRING, now + job.expires_in, job.member)
  end
  enter(job, status)
end

local function delete_job(job)
  if is_active(job) then
    end_job(job, 'cancelled', {})
  end
  call('DEL', key(job.owner, 'events', job.id))
  call('ZREM', EXPIRING, job.member)
  destroy(job.owner, 'job', job)
end

function ops.create_job(a)
  local answer = create(a, 'job', function() return hold(a.owner, a.fields.data) end)
  local job = load_job(a.owner, a.fields.id)
  if job.id and not job.events then
    enter(job, 'queued')
  end
  return answer
end

function ops.cancel(a)
  local job = load_job(a.owner, a.id)
  if is_active(job) then
    end_job(job, 'cancelled', {})
  end
  return call('HGETALL', job.hash)
end

function ops.delete_job(a)
  local job = load_job(a.owner, a.id)
  if job.id then
    delete_job(job)
  end
  return job.id and 1 or 0
end
