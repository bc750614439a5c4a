-- Messages for Celery, sent in the step that queues a job, so that they cost no write of their own.
-- They only wake a worker, which then claims a job: a lost or repeated one does no harm.
local MESSAGES, TASK = 'filone:wake', 'filone.work' -- as in broker.py
local MOST_MESSAGES = 64 -- a worker that one wakes goes on until no job is left

-- Version 2 of Celery's task protocol, in the envelope of its Redis transport.
local function message()
  local id = tostring(call('HINCRBY', SYSTEM, 'messages', 1))
  return cjson.encode({
    body = '[[], {}, {}]',
    ['content-type'] = 'application/json',
    ['content-encoding'] = 'utf-8',
    headers = { task = TASK, id = id },
    properties = { delivery_tag = id, delivery_info = { exchange = '', routing_key = MESSAGES } },
  })
end

-- Sends as many as are missing for every queued job to find a free worker.
local function wake_workers()
  local queued = 0
  for _, owner in ipairs(call('ZRANGE', TURNS, 0, MOST_MESSAGES)) do
    queued = queued + call('ZCARD', key(owner, 'queue'))
  end
  for _ = call('LLEN', MESSAGES) + 1, math.min(queued, MOST_MESSAGES) do
    call('LPUSH', MESSAGES, message())
  end
end
