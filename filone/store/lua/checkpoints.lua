-- What a job and its parts keep for their next attempts: a blob under each name.

function ops.keep_checkpoint(a)
  local job = held_job(a)
  if job and hold(a.owner, a.blob) then
    local earlier = call('HGET', checkpoints_of(job), a.name)
    call('HSET', checkpoints_of(job), a.name, a.blob)
    if earlier then
      release(a.owner, earlier)
    end
  end
end

function ops.find_checkpoint(a)
  local job = held_job(a)
  return job and call('HGET', checkpoints_of(job), a.name)
end
