function ops.create_dataset(a)
  return create_holder(a, 'dataset')
end

-- `ref` is an id, or a name, which means the newest upload with that name.
function ops.find_dataset(a)
  local id = call('ZREVRANGE', index(a.owner, 'dataset', 'name', a.ref), 0, 0)[1] or a.ref
  return call('HGETALL', key(a.owner, 'dataset', id))
end

function ops.delete_dataset(a)
  return delete_record(a.owner, 'dataset', a.id)
end
