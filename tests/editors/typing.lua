-- Edits the open script as a user would, and prints what Neovim then shows as JSON. Columns are in bytes.
local seen = {}

local function until_true(what, test)
  assert(vim.wait(60000, test, 20), "still waiting for " .. what)
end

local function hints()
  return vim.tbl_map(function(each)
    return { each.inlay_hint.position.line, each.inlay_hint.position.character, each.inlay_hint.label }
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end

local function shows(text)
  return function()
    return vim.iter(hints()):any(function(hint) return hint[3]:find(text, 1, true) end)
  end
end

local function put_cursor(row, word)
  vim.api.nvim_win_set_cursor(0, { row, vim.fn.getline(row):find(word, 1, true) - 1 })
end

local function session()
  until_true("the first answer", shows("1/4"))
  seen.encoding = vim.lsp.get_clients()[1].offset_encoding
  seen.hints = hints()
  until_true("an error", function() return #vim.diagnostic.get(0) > 0 end)
  seen.errors = vim.tbl_map(function(each)
    return { vim.api.nvim_buf_get_text(0, each.lnum, each.col, each.end_lnum, each.end_col, {})[1], each.message }
  end, vim.diagnostic.get(0))

  put_cursor(3, "mean")
  local function token() return (vim.lsp.semantic_tokens.get_at_pos() or {})[1] end
  until_true("highlighting", token)
  seen.token = { token().type, token().start_col, token().end_col }

  put_cursor(3, "θ")
  vim.lsp.buf.definition()
  until_true("the definition", function() return vim.fn.line(".") == 1 end)
  seen.definition = vim.api.nvim_win_get_cursor(0)

  put_cursor(1, "beta")
  vim.lsp.buf.hover()
  until_true("hover", function() return vim.b.lsp_floating_preview end)
  seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 0, -1, false)

  vim.api.nvim_buf_set_lines(0, 3, 4, false, { 'print "😀", 𝜇' })
  local client = vim.lsp.get_clients()[1]
  local at = vim.lsp.util.make_given_range_params({ 4, 0 }, { 4, #vim.fn.getline(4) - 1 }, 0, client.offset_encoding)
  local reply = client:request_sync("textDocument/completion", { textDocument = at.textDocument, position = at.range["end"] }, 60000, vim.api.nvim_get_current_buf())
  vim.lsp.util.apply_text_edits({ reply.result.items[1].textEdit }, vim.api.nvim_get_current_buf(), client.offset_encoding)
  seen.completed = vim.fn.getline(4)

  vim.api.nvim_buf_set_lines(0, 1, 2, false, { "observe 9 of 18" })
  until_true("the new answer", shows("1/2"))
  until_true("the error to go", function() return #vim.diagnostic.get(0) == 0 end)
  seen.later_hints = hints()
end

vim.schedule(function()
  local is_done, failure = pcall(session)
  seen.failure = not is_done and failure or nil
  io.stdout:write(vim.json.encode(seen))
  vim.cmd("qall!")
end)
