- insert:
    - id: mcp-firn-chrome-devtools
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        # Prompts written for Chrome DevTools MCP call mcp__chrome-devtools__*.
        serverName: chrome-devtools
        transport: stdio
        command: !!js process.execPath
        args:
          # baseUrl is the profile's folder, which has this package installed or linked.
          - !!js process.getBuiltinModule('node:module').createRequire(ctx.baseUrl).resolve('firn/integrations/launcher.js')
          - mcp
          - --tools
          - chrome-devtools
        toolCallTimeoutMs: 120000
