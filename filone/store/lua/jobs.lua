-- A job's life: queued, running (back to queued if its worker is lost), then one of three ends.
-- An owner's queue is in order of submission, so a requeued job keeps its place.
-- A part of a job's work is a record of the same kind with a `parent`, unlisted and without events.
local NEWS = 'filone:news' -- the channel that carries every event to the APIs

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

local function each_input(job, action)
  local all = true
  for _, holding in pairs(cjson.decode(job.data)) do
    all = action(job.owner, holding.blob) and all
  end
  return all
end

local function announce(job, event, data)
  if job.parent then
    return
  end
  local log, number = key(job.owner, 'events', job.id), call('HINCRBY', job.hash, 'events', 1)
  call('XADD', log, '0-' .. number, 'event', event, 'data', data)
  if number > 1 then -- nobody can be listening for the first
    -- Listeners also read the log, so a Redis user that may not publish only makes them slower.
    redis.pcall('PUBLISH', NEWS, table.concat({ log, number, event, data }, ' '))
  end
end

local function checkpoints_of(job)
  return key(job.owner, 'checkpoints', job.parent or job.id)
end

local function delete_checkpoints(job)
  for _, blob in ipairs(call('HVALS', checkpoints_of(job))) do
    release(job.owner, blob)
  end
  call('DEL', checkpoints_of(job))
end

local delete_parts

local function enter(job, status)
  if not job.parent then
    call('ZREM', index(job.owner, 'job', 'status', job.status), job.id)
    call('ZADD', index(job.owner, 'job', 'status', status), job.sequence, job.id)
  end
  call('HSET', job.hash, 'status', status)
  if job.status == 'running' then
    call('ZREM', LEASES, job.member)
    delete_parts(job)
  end
  local queue = key(job.owner, 'queue')
  if status == 'queued' then
    call('ZADD', queue, job.sequence, job.id)
    call('ZADD', TURNS, 'NX', call('HGET', key(job.owner, 'account'), 'served_at') or 0, job.owner)
    wake_workers()
  elseif call('ZREM', queue, job.id) == 1 and call('EXISTS', queue) == 0 then
    call('ZREM', TURNS, job.owner)
  end
  job.status = status
  announce(job, 'status', cjson.encode({ id = job.id, status = status }))
end

local function end_job(job, status, fields)
  set_fields(job.hash, fields)
  call('HSET', job.hash, 'finished_at', now)
  charge(job.owner, job.hash, size_of(fields))
  each_input(job, release)
  if job.expires_in then
    call('ZADD', EXPIRING, now + job.expires_in, job.member)
  end
  enter(job, status)
  if not job.parent then
    delete_checkpoints(job)
    tally_end(job, status, fields.error)
    if job.webhook then
      queue_webhook(job, status)
    end
  elseif status == 'failed' then
    end_job(load_job(job.owner, job.parent), 'failed', { error = fields.error })
  else
    call('RPUSH', key(job.owner, 'parts-ended', job.parent), job.id)
  end
end

local function delete_job(job)
  if is_active(job) then
    end_job(job, 'cancelled', {})
  end
  call('DEL', key(job.owner, 'events', job.id))
  call('ZREM', EXPIRING, job.member)
  delete_record(job.owner, 'job', job.id)
end

function delete_parts(job)
  for _, id in ipairs(call('LRANGE', key(job.owner, 'parts', job.id), 0, -1)) do
    local part = load_job(job.owner, id)
    if is_active(part) then
      end_job(part, 'cancelled', {})
    end
    if part.blob then
      release(job.owner, part.blob)
    end
    delete_charged(job.owner, part.hash)
  end
  call('DEL', key(job.owner, 'parts', job.id), key(job.owner, 'parts-ended', job.id))
end

function ops.create_job(a)
  local inputs = { owner = a.owner, data = a.fields.data }
  local answer = create(a, 'job', function()
    if call('ZCARD', index(a.owner, 'job', 'status', 'queued')) >= a.most_queued then
      return 'queue full'
    end
    return not (each_input(inputs, blob_exists) and each_input(inputs, hold)) and 'swept'
  end)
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
