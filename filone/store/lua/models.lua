-- Points a name at a job's model, in place of whatever it pointed at.
function ops.create_model(a)
  if not blob_exists(a.owner, a.fields.blob) then
    return reply('swept')
  end
  if delete_record(a.owner, 'model', a.fields.id) == 1 then
    a.budget = nil -- or a full store would lose the name
  end
  return create_holder(a, 'model')
end

function ops.delete_model(a)
  return delete_record(a.owner, 'model', a.id)
end
