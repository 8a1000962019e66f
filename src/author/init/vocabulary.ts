// General English, in the singular. No word here belongs to one server.

const words = (list: string): ReadonlySet<string> => new Set(list.split(/\s+/));

/** Verbs that change something and are seldom nouns. */
export const MUTATING_VERBS = words(`accept ack acknowledge activate add append apply approve assign attach ban
  cancel clear close consume create deactivate delete dequeue destroy detach disable dismiss drop edit enable erase
  execute expire flush increment insert install kill mark modify move overwrite pay pop provision
  prune publish purge put rebuild regenerate register reject remove rename renew reopen replace reserve reset restart
  restore revert revoke rotate save send submit subscribe suspend terminate toggle truncate unassign uninstall unlock
  unsubscribe upsert wipe write`);

/** Verbs that may change something, and that reads use too, as in get_merge_request. */
export const VERBS_OR_NOUNS = words(`acquire archive block change charge claim deploy exec fork generate grant import
  invite lock merge mint notify patch post push refresh refund release run set share start stop sync transfer trigger update upload`);

export const READING_VERBS = words(`browse check count describe display fetch find get inspect list look lookup query
  read retrieve return search show view`);

/** Records that only hold content, so that a wrong write can be edited or removed. */
export const CONTENT_RECORDS = words(`annotation bookmark bug card category checklist comment directory discussion doc
  document draft entity epic folder issue label memo milestone note observation page reaction relation subtask tag task
  thread ticket todo topic`);

/** What such a record says, as the last word of an argument's name. */
export const CONTENT_FIELDS =
  words(`archived assignee at body branch color colour completed content date deadline description done due
  emoji estimate exclusive format from icon id iid index kind language markdown name number on parent path pinned position
  priority project ref repo repository resolved severity slug state status subject summary text time title to type
  version weight`);

/** Access, money, reach to other people, code that runs and loss: not undone by editing the record again. */
export const SENSITIVE = words(`access account acl admin allow allowed allowlist anonymous anyone approval approver
  audience auth authorization collaborator confidential credential everyone external grant guest key member membership
  owner ownership password permission policy privacy private privilege protect protected protection public restricted
  restriction role scope secret security share shared sharing team token visibility visible whitelist
  amount balance billing charge cost credit debit discount fee invoice order payment payout price refund subscription
  transaction transfer
  bcc broadcast cc email invitation invite mail notification notify publish published recipient send sent sms
  automation command cron deploy deployment hook migration pipeline release schedule scheduled script sql webhook
  workflow
  delete deleted destroy force overwrite permanent purge remove removed trash trashed`);
