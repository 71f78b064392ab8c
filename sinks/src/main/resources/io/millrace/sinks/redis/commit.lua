-- Stores writes together with their progress, or stores nothing. Redis rolls nothing back, so every
-- reason to refuse a write is looked for before the first write.
-- KEYS: each write's key, then the progress key if there is a new progress.
-- ARGV: how the stored progress must begin ('' if there must be none), the new progress or '', an
--       unused key of this slot ('' outside a cluster), then each write's kind, TTL and value.
-- Returns 1 (stored), 0 (another progress), or the index and the key's type of each refused write.
local call, expected, progress = redis.call, ARGV[1], ARGV[2]
local count = (#ARGV - 3) / 3
if progress ~= '' then
  local stored = call('GET', KEYS[count + 1]) or ''
  if (expected == '' and stored ~= '') or string.sub(stored, 1, #expected) ~= expected then
    return 0
  end
end

local types, allowed, refused, revived = {}, {}, nil, false
local function need(command, ...)
  if not allowed[command] and redis.acl_check_cmd and not redis.acl_check_cmd(command, ...) then
    error({err = "NOPERM this user has no permissions to run the '" .. command .. "' command"})
  end
  allowed[command] = true
end
for i = 1, count do
  local key, kind = KEYS[i], ARGV[3 * i + 1]
  local found = types[key]
  revived = revived or found == 'none'
  if kind == 'S' then
    need('set', key, '')
    types[key] = 'string'
  elseif kind == 'D' then
    need('del', key)
    types[key] = 'none'
  else
    need('type', key)
    need('rpush', key, '')
    if ARGV[3 * i + 2] ~= '0' then need('pexpire', key, '1') end
    found = found or call('TYPE', key).ok
    if found == 'none' or found == 'list' then
      types[key] = 'list'
    else
      refused = refused or {}
      refused[#refused + 1] = i - 1
      refused[#refused + 1] = found
    end
  end
end
if refused then return refused end
-- While a slot is leaving, its node serves no missing key, not even one that this script has deleted.
if revived and ARGV[3] ~= '' then
  local unused = redis.pcall('GET', ARGV[3])
  if type(unused) == 'table' then return {err = 'TRYAGAIN the slot is moving'} end
end

-- First, because a full Redis refuses only a script's first write, and only one that can take memory.
if progress ~= '' then call('SET', KEYS[count + 1], progress) end
for i = 1, count do
  local key, kind, ttl, value = KEYS[i], ARGV[3 * i + 1], ARGV[3 * i + 2], ARGV[3 * i + 3]
  if kind == 'S' then
    if ttl == '0' then call('SET', key, value) else call('SET', key, value, 'PX', ttl) end
  elseif kind == 'D' then
    call('DEL', key)
  else
    call('RPUSH', key, value)
    if ttl ~= '0' then call('PEXPIRE', key, ttl) end
  end
end
return 1
