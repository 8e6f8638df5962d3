-- As a user would: go to the diagnostic, take its fix, rename what is there, and save. Prints the marked text.
local function await(what, test)
  assert(vim.wait(30000, test, 20), "no " .. what)
end

local ok, problem = pcall(function()
  await("diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
  local found = vim.diagnostic.get(0)[1]
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  io.stdout:write(vim.api.nvim_get_current_line():sub(found.col + 1, found.end_col))

  vim.ui.select = function(actions, _, choose) choose(actions[1]) end
  vim.lsp.buf.code_action()
  await("fix", function() return vim.bo.modified and #vim.diagnostic.get(0) == 0 end)

  vim.lsp.buf.rename("barred")
  await("rename", function() return vim.api.nvim_get_current_line():find("barred") ~= nil end)
  vim.cmd("silent wall")
end)
if not ok then
  io.stderr:write(problem)
  vim.cmd("cquit")
end
vim.cmd("qall!")
