-- Stores writes, and then their progress. Redis rolls nothing back, so reasons to refuse a write are looked for
-- before the first one. If a write fails all the same, the progress stays and the appended entries are removed
-- again. The other writes give the same result when they come twice.
-- KEYS: each write's key, then each guard's.
-- ARGV: the number of writes, an unused key of this slot ('' outside a cluster), each write's kind, TTL
--       and value, and then each guard's field ('' for a string), how its value must begin ('' if there
--       must be none) and its new value ('' to leave it).
--       A kind is a letter, followed by a list's or stream's length limit (0 for none) or a score.
--       These depend on what is there: s and h replace a value or hash that exists, y changes the score of a member that
--       exists, K and Y add to a set or sorted set that exists, n does nothing, and N renames its key to the next write's.
--       An empty TTL is none, and also ends one that a set has from an earlier rule.
--       With the number -1 it stores nothing, and returns for each key whether it is missing.
-- Returns 1 (stored), 0 (another progress), or the index of each refused write and why: its key's type,
-- 'exhausted' or 'invalid'.
local call, count = redis.call, tonumber(ARGV[1])
if count < 0 then
  local missing = {}
  for i = 1, #KEYS do missing[i] = call('TYPE', KEYS[i]).ok == 'none' and 1 or 0 end
  return missing
end
local before = {}
for i = count + 1, #KEYS do
  local field, expected = ARGV[3 * i], ARGV[3 * i + 1]
  local stored
  if field == '' then stored = call('GET', KEYS[i]) else stored = call('HMGET', KEYS[i], field)[1] end
  stored = stored or ''
  if (expected == '' and stored ~= '') or string.sub(stored, 1, #expected) ~= expected then
    return 0
  end
  before[i - count] = stored
end

-- For each letter: the type that its key must have, its command, and sample arguments for the ACL.
local typed = count > 0 and {
  A = {'list', 'rpush', ''}, X = {'stream', 'xadd', '*', 'data', ''},
  M = {'set', 'sadd', ''}, m = {'set', 'srem', ''},
  Z = {'zset', 'zadd', '0', ''}, z = {'zset', 'zrem', ''},
  K = {'set', 'sadd', ''}, Y = {'zset', 'zadd', '0', ''}, y = {'zset', 'zadd', '0', ''},
}
-- The write or guard that is being stored and its command, and the entry that each append has added.
local at, command, added = 0, 'set', {}
local refused, skipped, allowed, everyKey = nil, {}, {}, false
local aclAllows = redis.acl_check_cmd

local function refuse(i, why)
  refused = refused or {}
  refused[#refused + 1] = i - 1
  refused[#refused + 1] = why
end

local function need(name, ...)
  if aclAllows and (everyKey or not allowed[name]) then
    command = name
    if not aclAllows(name, ...) then error('NOPERM') end
    allowed[name] = true
  end
end

local function typeOf(key)
  command = 'type'
  return call('TYPE', key).ok
end

-- Finds wrong types, forbidden commands and the writes to skip. Returns the first append to each key, and whether a key is written
-- after it may have gone.
local function screen()
  local types, shrunk, appends, revived = {}, {}, {}, false
  for i = 1, count do
    local key, kind = KEYS[i], ARGV[3 * i]
    local found = types[key]
    revived = revived or found == 'none' or shrunk[key]
    if kind == 'S' or kind == 'R' then
      need('set', key, '')
      types[key] = 'string'
    elseif kind == 'D' then
      need('del', key)
      types[key] = 'none'
    elseif kind == 'n' then
      skipped[i] = true
    elseif kind == 'N' then
      need('rename', key, KEYS[i + 1])
      found = typeOf(key)
      skipped[i] = found == 'none' or typeOf(KEYS[i + 1]) ~= 'none'
      if not skipped[i] then types[KEYS[i + 1]] = found end
      revived = true
    elseif (kind == 's' or kind == 'h') and (found or typeOf(key)) == 'none' then
      skipped[i] = true
    elseif kind == 's' then
      need('set', key, '')
      types[key] = 'string'
    else
      if ARGV[3 * i + 1] ~= '0' and ARGV[3 * i + 1] ~= '' then need('pexpire', key, '1') end
      if kind == 'H' or kind == 'h' then
        need('del', key)
        need('hset', key, '', '')
        types[key] = ARGV[3 * i + 2] == '' and 'none' or 'hash'
        revived = true
      else
        local letter = string.sub(kind, 1, 1)
        local shape = typed[letter]
        need(shape[2], key, unpack(shape, 3))
        if letter == 'A' and kind ~= 'A0' then need('ltrim', key, '0', '0') end
        if found ~= shape[1] and (letter == 'A' or letter == 'X') then appends[#appends + 1] = i end
        found = found or typeOf(key)
        if (letter == 'y' and found ~= 'zset') or ((letter == 'K' or letter == 'Y') and found == 'none') then
          skipped[i] = true
        elseif found ~= 'none' and found ~= shape[1] then
          refuse(i, found)
        elseif letter == 'm' or letter == 'z' then
          types[key], shrunk[key] = found, true
        else
          types[key] = shape[1]
        end
      end
    end
  end
  return appends, revived
end

-- A full Redis refuses only a script's first write, and only one that can take memory. This one changes nothing.
local function needRoom()
  local key = KEYS[count + 1]
  if key then
    command = 'set'
    call('SET', key, '', (before[1] ~= '' or call('TYPE', key).ok ~= 'none') and 'NX' or 'XX')
  end
end

-- Makes sure that the appends can be undone, or else that nothing after them fails.
local function secure(appends)
  if not aclAllows then
    -- Before Redis 7 a script cannot ask, so it tries. There, a command that is allowed is allowed for every key.
    needRoom()
    for _, i in ipairs(appends) do
      command = string.sub(ARGV[3 * i], 1, 1) == 'A' and 'ltrim' or 'xdel'
      if not allowed[command] then
        local tried
        if command == 'ltrim' then tried = redis.pcall('LTRIM', KEYS[i], '0', '-1') else tried = redis.pcall('XDEL', KEYS[i], '0-0') end
        if type(tried) == 'table' and tried.err and not string.find(tried.err, 'WRONGTYPE') then error(tried.err, 0) end
        allowed[command] = true
      end
    end
    return
  end
  for _, i in ipairs(appends) do
    local asked, undoable
    if string.sub(ARGV[3 * i], 1, 1) == 'A' then
      asked, undoable = pcall(aclAllows, 'ltrim', KEYS[i], '0', '0')
    else
      asked, undoable = pcall(aclAllows, 'xdel', KEYS[i], '0-0')
    end
    everyKey = everyKey or not (asked and undoable)
  end
  if not everyKey then return end
  screen()
  for i = count + 1, #KEYS do
    if ARGV[3 * i] == '' then need('set', KEYS[i], '') else need('hset', KEYS[i], '', '') end
  end
  needRoom()
  for _, i in ipairs(appends) do
    if string.sub(ARGV[3 * i], 1, 1) == 'X' then
      -- Redis reports an exhausted stream before an id that is too low. A stream that takes this id trims it away.
      local tried = redis.pcall('XADD', KEYS[i], 'NOMKSTREAM', 'MINID', '0-2', '0-1', 'data', '')
      local nearEnd = redis.pcall('XRANGE', KEYS[i], '18446744073709551615-18446744073700000000', '+', 'COUNT', '1')
      if nearEnd[1] or (type(tried) == 'table' and string.find(tried.err, 'exhausted')) then refuse(i, 'exhausted') end
    end
  end
end

-- Names and texts come in turn, each after its length. Lua passes on only some thousand arguments at once.
local function replaceHash(key, fields)
  command = 'del'
  call('DEL', key)
  command = 'hset'
  local offset = 1
  while offset <= #fields do
    local words = {}
    while offset <= #fields and #words < 1000 do
      local length = struct.unpack('<i4', fields, offset)
      words[#words + 1] = string.sub(fields, offset + 4, offset + 3 + length)
      offset = offset + 4 + length
    end
    call('HSET', key, unpack(words))
  end
end

-- The TTL under which a key is replaced: what it has left, unless the write's is none or shorter. Nil if it is gone.
-- A user who may not ask what is left gets the write's.
local function lifetime(key, ttl)
  local left = redis.pcall('PTTL', key)
  if left == -2 then return nil end
  if ttl == '0' or type(left) ~= 'number' or left == -1 or left >= tonumber(ttl) then return ttl end
  return string.format('%.0f', math.max(left, 1))
end

local function store()
  if count > 0 then
    local appends, revived = screen()
    if refused then return refused end
    -- While a slot is leaving, its node serves no missing key, not even one that this script has deleted.
    if revived and ARGV[2] ~= '' and type(redis.pcall('GET', ARGV[2])) == 'table' then
      return {err = 'TRYAGAIN the slot is moving'}
    end
    if appends[1] then secure(appends) end
    if refused then return refused end
    if string.find(ARGV[3], '^[DHmzshyKYnN]') then needRoom() end
  end
  for i = 1, count do
    local key, kind, ttl, value = KEYS[i], ARGV[3 * i], ARGV[3 * i + 1], ARGV[3 * i + 2]
    at = i
    if ttl == '' then
      redis.pcall('PERSIST', key)
      ttl = '0'
    end
    if (kind == 's' or kind == 'h') and not skipped[i] then
      ttl, kind = lifetime(key, ttl), string.upper(kind)
      skipped[i] = not ttl
    end
    if kind == 'N' then
      command = 'rename'
      if skipped[i] then call('DEL', key) else call('RENAME', key, KEYS[i + 1]) end
    elseif skipped[i] then
      -- There is nothing to change.
    elseif kind == 'S' then
      command = 'set'
      if ttl == '0' then call('SET', key, value) else call('SET', key, value, 'PX', ttl) end
    elseif kind == 'D' then
      command = 'del'
      call('DEL', key)
    elseif kind == 'R' then
      -- A retry's mark says that the writes before it have landed, so from now on they stay.
      command = 'set'
      call('SET', key, value)
      added = {}
    else
      local letter, operand = string.sub(kind, 1, 1), string.sub(kind, 2)
      command = letter ~= 'H' and typed[letter][2]
      if letter == 'A' then
        added[i] = call('RPUSH', key, value)
        command = 'ltrim'
        if operand ~= '0' then call('LTRIM', key, '-' .. operand, '-1') end
      elseif letter == 'X' and operand == '0' then
        added[i] = call('XADD', key, '*', 'data', value)
      elseif letter == 'X' then
        added[i] = call('XADD', key, 'MAXLEN', operand, '*', 'data', value)
      elseif letter == 'H' then
        replaceHash(key, value)
      elseif letter == 'Z' or letter == 'Y' then
        call('ZADD', key, operand, value)
      elseif letter == 'y' then
        call('ZADD', key, 'XX', operand, value)
      else
        call(command, key, value)
      end
      command = 'pexpire'
      if ttl ~= '0' and letter ~= 'y' then call('PEXPIRE', key, ttl) end
    end
  end
  for i = count + 1, #KEYS do
    local field, value = ARGV[3 * i], ARGV[3 * i + 2]
    at, command = i, field == '' and 'set' or 'hset'
    if value ~= '' then
      if field == '' then call('SET', KEYS[i], value) else call('HSET', KEYS[i], field, value) end
    end
  end
  return 1
end

local ended, result = pcall(store)
if ended then return result end

-- Newest first. A key that was replaced after an append no longer holds that entry.
local replaced = {}
for i = at, 1, -1 do
  local key, kind = KEYS[i], ARGV[3 * i]
  if i > count then
    local old = before[i - count]
    if i < at and ARGV[3 * i + 2] ~= '' then
      if kind == '' then
        if old == '' then redis.pcall('DEL', key) else redis.pcall('SET', key, old) end
      else
        if old == '' then redis.pcall('HDEL', key, kind) else redis.pcall('HSET', key, kind, old) end
      end
    end
  elseif added[i] and not replaced[key] then
    if type(added[i]) == 'number' then redis.pcall('LTRIM', key, '0', '-2') else redis.pcall('XDEL', key, added[i]) end
  elseif i < at and not skipped[i] and string.find(kind, '^[SDHsh]') then
    replaced[key] = true
  end
end

local text = type(result) == 'table' and result.err or tostring(result)
local function says(words) return string.find(text, words, 1, true) end
if says('NOPERM') or says('user executing the script') or says('ACL failure') then
  return {err = "NOPERM this user has no permissions to run the '" .. command .. "' command on every key of the batch"}
elseif at >= 1 and at <= count and says('exhausted') then
  refuse(at, 'exhausted')
elseif at >= 1 and at <= count and (says('not a valid float') or says('invalid expire') or says('too large')) then
  refuse(at, 'invalid')
end
-- Before Redis 7, the server's own words follow the place in the script.
return refused or {err = string.match(text, '^.*user_script: ?%d+: %-?(.*)$') or text}
