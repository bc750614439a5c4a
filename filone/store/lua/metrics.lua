-- Counters live in the owner's account, so they outlast jobs and every API reports the same.
local DURATIONS = { 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3600 } -- seconds

local function tally(owner, ...)
  call('HINCRBY', key(owner, 'account'), table.concat({ ... }, ':'), 1)
end

local function bucket(seconds)
  for _, bound in ipairs(DURATIONS) do
    if seconds <= bound then
      return bound
    end
  end
  return '+Inf'
end

local function tally_end(job, status, problem)
  tally(job.owner, 'ended', job.algorithm, status)
  if problem then
    tally(job.owner, 'failures', string.match(cjson.decode(problem).type, '[^:]+$'))
  elseif status == 'succeeded' then
    local seconds = now - job.started_at
    tally(job.owner, 'durations', job.algorithm, bucket(seconds))
    call('HINCRBYFLOAT', key(job.owner, 'account'), 'seconds:' .. job.algorithm, seconds)
  end
end

function ops.account(a)
  local queued = index(a.owner, 'job', 'status', 'queued')
  local oldest = call('ZRANGE', queued, 0, 0)[1]
  local account = get_fields(key(a.owner, 'account'))
  return cjson.encode({
    bytes = account.bytes or 0,
    datasets = call('ZCARD', index(a.owner, 'dataset')),
    jobs = call('ZCARD', index(a.owner, 'job')),
    models = call('ZCARD', index(a.owner, 'model')),
    queued = call('ZCARD', queued),
    running = call('ZCARD', index(a.owner, 'job', 'status', 'running')),
    queue_age = oldest and now - call('HGET', key(a.owner, 'job', oldest), 'created_at') or 0,
    webhooks = call('ZCARD', key(a.owner, 'webhooks')),
    counters = account,
    duration_bounds = DURATIONS,
  })
end
