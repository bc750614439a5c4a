-- A delivery is queued in the step that ends its job, and is a hash of its own, since the job may
-- be deleted first. Each owner has a set of them, by when the next try is due.
local DELIVERY_BYTES = 512

local function queue_webhook(job, status)
  local hash = key(job.owner, 'webhook', job.id)
  set_fields(hash, { id = job.id, url = job.webhook, status = status, finished_at = now, tries = 0 })
  charge(job.owner, hash, DELIVERY_BYTES + #job.webhook)
  call('ZADD', key(job.owner, 'webhooks'), now, job.id)
end

-- `room` says how many to take for each owner. If the caller dies, they come up again.
function ops.claim_webhooks(a)
  local taken = {}
  for owner, most in pairs(a.room) do
    for _, id in ipairs(due(key(owner, 'webhooks'), most)) do
      call('ZADD', key(owner, 'webhooks'), now + a.lease, id)
      local delivery = get_fields(key(owner, 'webhook', id))
      delivery.owner, delivery.secret = owner, call('HGET', key(owner, 'account'), 'secret')
      table.insert(taken, cjson.encode(delivery))
    end
  end
  return taken
end

function ops.settle_webhook(a)
  local hash, job = key(a.owner, 'webhook', a.id), key(a.owner, 'job', a.id)
  if tonumber(call('HGET', hash, 'tries')) ~= a.tries then
    return
  end
  if call('EXISTS', job) == 1 then
    call('HSET', job, 'delivery', a.report)
  end
  if a.retry_in then
    call('HINCRBY', hash, 'tries', 1)
    call('ZADD', key(a.owner, 'webhooks'), now + a.retry_in, a.id)
  else
    tally(a.owner, 'webhooks', a.status)
    call('ZREM', key(a.owner, 'webhooks'), a.id)
    delete_charged(a.owner, hash)
  end
end

function ops.webhook_secret(a)
  call(a.replace and 'HSET' or 'HSETNX', key(a.owner, 'account'), 'secret', a.new)
  return call('HGET', key(a.owner, 'account'), 'secret')
end
