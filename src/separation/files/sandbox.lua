-- Runs a parameter file and returns its globals. The file comes from a server, so it gets nothing
-- that reaches outside, catches the error that enforces the limits, or loops where the instruction
-- count cannot see: no patterns, no finalisers, and table functions that are written in Lua.

local text, name, old_model = ...

for key in pairs(string) do
  if not ({ format = 1, len = 1, lower = 1, sub = 1, upper = 1 })[key] then string[key] = nil end
end

-- Two hosts must get the same result.
math.random, math.randomseed = nil, nil

-- Lua 5.1's, which later versions dropped.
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

-- The original opens no `math`, and has these instead. It sets the last two before a script runs.
local pi, exp, log, sqrt = math.pi, math.exp, math.log, math.sqrt
for key in pairs({
  sin = 1, cos = 1, tan = 1, asin = 1, acos = 1, atan = 1, atan2 = 1, exp = 1, log = 1, log10 = 1,
  pow = 1, sqrt = 1, ceil = 1, floor = 1, fmod = 1,
}) do
  globals[key] = math[key]
end
for key, value in pairs({
  pi = pi, pi_2 = pi / 2, pi_4 = pi / 4, pi_4_3 = 4.188790204786391, pi_2_3 = 2.0943951023931957,
  pi_3_2 = 1.5 * pi, pi2 = 2 * pi, sqrt_2pi = 2.5066282746310007, sqrt2 = sqrt(2), ee = exp(1),
  ln2 = log(2), ln10 = log(10), log2e = 1.4426950408889634, log10e = 0.4342944819032518,
  fabs = math.abs,
  sqr = function(x) return x ^ 2 end,
  cube = function(x) return x ^ 2 * x end,
  rsqrt = function(x) return 1 / sqrt(x) end,
  hypot = function(x, y) return sqrt(x ^ 2 + y ^ 2) end,
  exp2 = function(x) return 2 ^ x end,
  exp10 = function(x) return 10 ^ x end,
  ldexp = function(x, n) return x * 2 ^ math.modf(n) end,
  d2r = function(x) return x * pi / 180 end,
  r2d = function(x) return x * 180 / pi end,
  sinpi = function(x) return math.sin(pi * x) end,
  cospi = function(x) return math.cos(pi * x) end,
  tanpi = function(x) return math.tan(pi * x) end,
  sinh = function(x) return (exp(x) - exp(-x)) / 2 end,
  cosh = function(x) return (exp(x) + exp(-x)) / 2 end,
  tanh = function(x) return 1 - 2 / (exp(2 * x) + 1) end,
  convolve = 120, sun_r0 = 8.5,
}) do
  globals[key] = value
end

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
