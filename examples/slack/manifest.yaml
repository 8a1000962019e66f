# Create the app from this at https://api.slack.com/apps, with your own host in request_url. See docs/approvals.md.
display_information:
  name: Readback
  description: Asks before an agent does what cannot be undone, and tells of writes that did not land
features:
  bot_user:
    display_name: Readback
oauth_config:
  scopes:
    bot: [chat:write]
settings:
  interactivity:
    is_enabled: true
    request_url: https://readback.example.com/slack/interactions
  org_deploy_enabled: false
  socket_mode_enabled: false
  token_rotation_enabled: false
