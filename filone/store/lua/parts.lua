-- A running job queues parts of its work, in its own place in the queue, and helps to run them.

function ops.spread(a)
  local job = held_job(a)
  if not job or call('EXISTS', key(a.owner, 'job', a.parts[1].id)) == 1 then
    return
  end
  for _, fields in ipairs(a.parts) do
    local hash = key(a.owner, 'job', fields.id)
    set_fields(hash, fields)
    set_fields(hash, { format = FORMAT, created_at = now, parent = job.id, status = 'queued' })
    call('HSET', hash, 'parent_attempt', job.attempt)
    for _, name in ipairs({ 'algorithm', 'sequence', 'request_id' }) do
      set_fields(hash, { [name] = job[name] })
    end
    call('RPUSH', key(a.owner, 'parts', job.id), fields.id)
    local part = load_job(a.owner, fields.id)
    each_input(part, hold)
    enter(part, 'queued')
  end
end

function ops.claim_part(a)
  local job = held_job(a)
  local queue = key(a.owner, 'queue')
  local id = job and call('ZRANGEBYSCORE', queue, job.sequence, job.sequence, 'LIMIT', 0, 1)[1]
  return id and begin(load_job(a.owner, id), a) or nil
end

-- Each part's result blob, or '' while it has none.
function ops.part_results(a)
  local blobs = {}
  for _, id in ipairs(held_job(a) and call('LRANGE', key(a.owner, 'parts', a.id), 0, -1) or {}) do
    table.insert(blobs, call('HGET', key(a.owner, 'job', id), 'blob') or '')
  end
  return blobs
end

function ops.dismiss_parts(a)
  local job = held_job(a)
  if job then
    delete_parts(job)
  end
end
