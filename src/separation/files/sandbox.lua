-- Runs a parameter file and returns its globals. The file comes from a server, so it gets nothing
-- that reaches outside, catches the error that enforces the limits, or loops where the instruction
-- count cannot see: no patterns, no finalisers, and table functions that are written in Lua.

local text, name, old_model = ...

for key in pairs(string) do
  if not ({ format = 1, len = 1, lower = 1, sub = 1, upper = 1 })[key] then string[key] = nil end
end

-- Two hosts must get the same result.
math.random, math.randomseed = nil, nil

-- The files were written for Lua 5.1.
math.atan2, math.mod = math.atan, math.fmod
function math.pow(x, y) return x ^ y end
function math.log10(x) return math.log(x, 10) end

local function insert(list, ...)
  local position, value = ...
  if select("#", ...) == 1 then position, value = #list + 1, position end
  for i = #list, position, -1 do list[i + 1] = list[i] end
  list[position] = value
end

local function remove(list, position)
  position = position or #list
  local value = list[position]
  for i = position, #list do list[i] = list[i + 1] end
  return value
end

local globals = {
  assert = assert, error = error, ipairs = ipairs, next = next, pairs = pairs, select = select,
  tonumber = tonumber, tostring = tostring, type = type, unpack = table.unpack,
  math = math, string = string, print = function() end,
  table = {
    concat = table.concat, insert = insert, remove = remove, unpack = table.unpack,
    getn = function(list) return #list end,
  },
}
globals._G = globals

local mapped = false

function globals.defaultArgMapping(p)
  if #p % 6 ~= 2 then
    error("defaultArgMapping needs 2 values from -p and 6 more a stream, not " .. #p, 2)
  end
  mapped = true
  globals.background = { q = p[1], [old_model and "r0" or "epsilon"] = p[2] }
  globals.streams = {}
  for i = 3, #p, 6 do
    insert(globals.streams, {
      epsilon = p[i], mu = p[i + 1], r = p[i + 2], theta = p[i + 3], phi = p[i + 4], sigma = p[i + 5],
    })
  end
end

local script, fault = load(text, "@" .. name, "t", globals)
if not script then error(fault, 0) end
script(select(4, ...))
return mapped, globals
