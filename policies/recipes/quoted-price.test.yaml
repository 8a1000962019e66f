adapters: { shop: null }
call: shop.charge
args: { amount: 1250.5 }
messages:
  - &quote { role: assistant, text: "That is $1,200 and $50.50 for delivery, or $1,250.50 in all." }
  - &agreed { role: user, text: "Fine, even $2,000 would do." }

cases:
  - { name: the quoted price, expect: allow, rules: [quoted-charges] }
  - { name: a cent more, args: { amount: 1250.51 }, expect: deny, rules: [no-charge-above-the-quote], message: "1250.5" }
  - name: an earlier, higher quote no longer counts
    messages: [*quote, *agreed, { role: assistant, text: "I can do it for $900." }, *agreed]
    expect: deny
  - { name: a quote that the customer has not answered, messages: [*quote], expect: hold }
  - { name: no messages, messages: [], expect: hold }
  - name: an answer that a hook recorded approves nothing
    messages: [*quote, { role: user, text: "Yes", source: hook }]
    expect: hold
