-- A worker's side of a job. Only the attempt that the record names may change it.
local OUTAGE = 3 -- seconds without any reaper, after which workers get as long again to speak up

local function held_job(a)
  local job = load_job(a.owner, a.id)
  return job.status == 'running' and tonumber(job.attempt) == a.attempt and job or nil
end

local function report(job, progress)
  call('HSET', job.hash, 'progress', progress)
  announce(job, 'progress', progress)
end

-- `allowance` names a counter, how high it may go, and the job's error when it gets there.
local function retry(job, allowance)
  if allowance then
    tally(job.owner, 'interruptions', allowance.counter)
  end
  if allowance and call('HINCRBY', job.hash, allowance.counter, 1) >= allowance.most then
    end_job(job, 'failed', { error = allowance.error })
  else
    call('HDEL', job.hash, 'progress')
    enter(job, 'queued')
  end
end

local function begin(job, a)
  call('HINCRBY', job.hash, 'attempt', 1)
  call('HDEL', job.hash, 'needs') -- if it is queued again for another reason, it waits for a slot
  set_fields(job.hash, { started_at = now, worker = a.worker, process = a.process })
  call('ZADD', LEASES, now + a.lease, job.member)
  enter(job, 'running')
  local fields = call('HGETALL', job.hash)
  if job.parent then -- a spec can be megabytes, so thousands of parts keep no copy of it
    table.insert(fields, 'spec')
    table.insert(fields, call('HGET', key(job.owner, 'job', job.parent), 'spec'))
  end
  return { job.owner, fields }
end

local function first_queued(owner)
  return call('ZRANGE', key(owner, 'queue'), 0, 0)[1]
end

local function next_job_fields(owner, ...)
  return unpack(call('HMGET', key(owner, 'job', first_queued(owner)), ...))
end

-- A job that gave way waits only for older jobs: a stream of younger ones might never leave room.
local function next_job_fits(owner, rooms)
  local needs, since = next_job_fields(owner, 'needs', 'first_started_at')
  for _, room in ipairs(needs and rooms or {}) do
    if room.since < tonumber(since or now) and room.bytes < tonumber(needs) then
      return false
    end
  end
  return true
end

-- The longest unserved first.
local function owners_that_fit(rooms)
  local owners = {}
  for _, owner in ipairs(call('ZRANGE', TURNS, 0, -1)) do
    if #rooms == 0 or next_job_fits(owner, rooms) then
      table.insert(owners, owner)
    end
  end
  return owners
end

-- The first of those with the fewest jobs running.
local function next_owner(rooms)
  local owners, running = owners_that_fit(rooms), {}
  for _, member in ipairs(#owners > 1 and call('ZRANGE', LEASES, 0, -1) or {}) do
    local owner = split(member)
    running[owner] = (running[owner] or 0) + 1
  end
  local best = owners[1]
  for _, owner in ipairs(owners) do
    if (running[owner] or 0) < (running[best] or 0) then
      best = owner
    end
  end
  return best
end

function ops.claim(a)
  local owner = next_owner(a.rooms)
  if not owner then
    return nil
  end
  call('ZADD', TURNS, now, owner)
  call('HSET', key(owner, 'account'), 'served_at', now)
  return begin(load_job(owner, first_queued(owner)), a)
end

function ops.renew(a)
  local job = held_job(a)
  if job then
    call('ZADD', LEASES, now + a.lease, job.member)
    if a.progress then
      report(job, a.progress)
    end
  end
  return job and 1 or 0
end

-- The script's further arguments are the result's last chunks, as names and values.
function ops.commit(a)
  local job = held_job(a)
  if not job then
    return 'superseded'
  end
  local outcome = #ARGV > 2 and ops.reserve(a.reservation) or 'ok'
  if string.find(outcome, 'full') then
    return outcome
  elseif not hold(job.owner, result_blob(job)) then
    retry(job)
    return 'superseded'
  elseif #ARGV > 2 then
    call('HSET', key(job.owner, 'chunks', result_blob(job)), unpack(ARGV, 3))
  end
  a.fields.blob = result_blob(job)
  report(job, a.progress)
  end_job(job, 'succeeded', a.fields)
  return 'ok'
end

function ops.fail(a)
  local job = held_job(a)
  if job then
    end_job(job, 'failed', a.fields)
  end
  return job and 1 or 0
end

function ops.report_crash(a)
  local job = held_job(a)
  if job then
    retry(job, a.allowance)
  end
end

-- Returns the attempts that the calling worker holds.
function ops.reap(a)
  local silence = now - (call('HGET', SYSTEM, 'reaped_at') or now)
  call('HSET', SYSTEM, 'reaped_at', now)
  call('ZREMRANGEBYSCORE', WORKERS, '-inf', now)
  if a.ready then
    call('ZADD', WORKERS, now + OUTAGE, a.worker)
  end

  local held = {}
  for _, member in ipairs(call('ZRANGE', LEASES, 0, -1)) do
    local job = load_job(split(member))
    local deadline = tonumber(call('ZSCORE', LEASES, member)) -- gone if its parent lapsed just now
    if deadline and silence > OUTAGE then
      call('ZADD', LEASES, math.max(deadline, now + OUTAGE), member)
    elseif deadline and deadline < now then
      retry(job, a.allowance)
    elseif deadline and job.worker == a.worker then
      table.insert(held, { job.owner, job.id, job.attempt, job.process })
    end
  end
  for _, member in ipairs(due(EXPIRING, 500)) do
    delete_job(load_job(split(member)))
  end
  wake_workers()
  return held
end

-- Queues again whatever a worker, or just one `process` of it, holds, at no cost to the jobs.
-- `needs` is the memory that the process had taken, if that is the reason.
function ops.hand_back(a)
  for _, member in ipairs(call('ZRANGE', LEASES, 0, -1)) do
    local job = load_job(split(member))
    local is_meant = job.worker == a.worker and (not a.process or tonumber(job.process) == a.process)
    if job.status == 'running' and is_meant then
      if a.needs then
        call('HSET', job.hash, 'needs', a.needs)
        call('HSETNX', job.hash, 'first_started_at', job.started_at)
        tally(job.owner, 'interruptions', 'memory')
      end
      retry(job)
    end
  end
end

function ops.leave(a)
  call('ZREM', WORKERS, a.worker)
end

function ops.ready_workers()
  return call('ZRANGEBYSCORE', WORKERS, now, '+inf')
end
