-- Long jobs must not keep every slot from an owner that has none. An owner's last slot is never
-- taken, nor its oldest job, so each job ends however often others come.

-- By owner: how many slots it holds, and the job or part that was started last in one.
local function slots_by_owner()
  local slots = {}
  for _, member in ipairs(call('ZRANGE', LEASES, 0, -1)) do
    local job = load_job(split(member))
    local parent = job.parent and load_job(job.owner, job.parent) or {}
    if parent.worker ~= job.worker or parent.process ~= job.process then -- or they share a slot
      local held = slots[job.owner] or { count = 0, youngest = job }
      if tonumber(job.started_at) > tonumber(held.youngest.started_at) then
        held.youngest = job
      end
      held.count, slots[job.owner] = held.count + 1, held
    end
  end
  return slots
end

-- The wait of the owner that the next free slot goes to, if it has none: who, and last served when.
-- One whose job gave way waits for memory, and the slot of an older job will come free with that.
local function wait_for_a_first_slot(slots)
  local turns = call('ZRANGE', TURNS, 0, -1, 'WITHSCORES')
  for i = 1, #turns, 2 do
    if not slots[turns[i]] and not next_job_fields(turns[i], 'needs') then
      return turns[i] .. ':' .. turns[i + 1]
    end
  end
end

local function busiest(slots)
  local most = { count = 1 }
  for _, held in pairs(slots) do
    most = held.count > most.count and held or most
  end
  return most
end

-- Hands back the busiest owner's youngest job, once the same wait has lasted `patience` seconds.
function ops.make_room(a)
  local slots = slots_by_owner()
  local wait, job = wait_for_a_first_slot(slots), busiest(slots).youngest
  local noted, since = unpack(call('HMGET', SYSTEM, 'wait', 'wait_since'))
  if not (wait and job) then
    call('HDEL', SYSTEM, 'wait', 'wait_since')
  elseif wait ~= noted then
    set_fields(SYSTEM, { wait = wait, wait_since = now })
  elseif now - since >= a.patience then
    call('HDEL', SYSTEM, 'wait', 'wait_since')
    tally(job.owner, 'interruptions', 'yields')
    retry(job)
  end
end
