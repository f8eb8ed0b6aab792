// Made-up reports of `query`, for the tests of its HTML page.
export function statement(more = {}) {
  const granted = { actions: ["s3:GetObject"], resources: ["arn:aws:s3:::site/*"] };
  return {
    effect: "Allow",
    from: "the inline policy `Own`",
    file: "stack.yaml",
    line: 9,
    conditions: {},
    when: [],
    ...granted,
    ...more,
  };
}

export function holder(id, address, more = {}) {
  return {
    id,
    holder: address,
    type: "role",
    file: "stack.yaml",
    line: id + 1,
    isAdministrator: false,
    assumedBy: [],
    workloads: [],
    actionCount: 1,
    services: { s3: "read" },
    statements: [statement()],
    boundaries: [],
    unseen: [],
    findings: [],
    ...more,
  };
}

export function assumer(kind, name, more = {}) {
  return { kind, name, decision: "allowed", when: [], ...more };
}

export function answer({ holder, type, file, line, statements }, more = {}) {
  const asked = { actions: ["s3:GetObject"], resources: ["arn:aws:s3:::site/*"] };
  return { holder, type, file, line, statements, decision: "allowed", via: [], causes: [], ...asked, ...more };
}

export function report(holders, { question = {}, ...more } = {}) {
  return {
    version: 1,
    question: { paths: ["."], actions: [], resources: [], holders: [], context: {}, ...question },
    asked: holders.length,
    answers: [],
    holders,
    unseen: [],
    ...more,
  };
}

const SERVICES = [
  "s3",
  "iam",
  "sts",
  "sqs",
  "kms",
  "ec2",
  "logs",
  ...Array.from({ length: 443 }, (_, n) => `service${n}`),
];
const VIEWER = statement({
  from: "AWS's `Viewer`",
  actions: Array.from({ length: 2000 }, (_, n) => `service${n % 40}:DescribeThing${n}`),
  resources: ["*"],
});

/** Five holders with a cycle among them, and as many more as make `count`. Every tenth of those has one long policy. */
export function organization(count = 5) {
  const by = (id, name, more) => assumer("holder", name, { id, ...more });
  const provider = assumer("outside", "token.actions.githubusercontent.com", {
    decision: "depends",
    when: ["`sub` is `repo:example/app`"],
  });
  const named = [
    holder(0, "Admin", {
      isAdministrator: true,
      actionCount: 20_000,
      services: Object.fromEntries(SERVICES.map((service) => [service, "permissions"])),
      statements: [statement({ actions: ["*"], resources: ["*"] })],
      assumedBy: [by(1, "Deployer", { decision: "depends" })],
    }),
    holder(1, "Deployer", {
      name: "release-bot",
      services: { sts: "write", sqs: "write" },
      statements: [
        statement({ actions: ["sts:AssumeRole", "sqs:Send*"], resources: ["arn:aws:sqs:*:*:jobs-*"] }),
        statement({ effect: "Deny", actions: ["kms:*"], resources: ["*"] }),
      ],
      assumedBy: [provider, by(0, "Admin")],
    }),
    holder(2, "Web", {
      file: "web/site.yaml",
      assumedBy: [assumer("service", "ec2.amazonaws.com")],
      findings: [
        { rule: "some-rule", severity: "warning", message: "`s3:GetObject` is broad.", file: "web/site.yaml", line: 9 },
      ],
    }),
    holder(3, "Builder", {
      services: { s3: "permissions", kms: "write", sqs: "write" },
      statements: [
        statement({ actions: undefined, notActions: ["iam:*", "sqs:Send*"], resources: ["arn:aws:s3:::builds"] }),
      ],
    }),
    holder(4, "Idle", { type: "user", services: {}, statements: [], actionCount: 0 }),
  ];
  const more = Array.from({ length: count - named.length }, (_, index) => {
    const id = index + named.length;
    return holder(id, `Team${id}Role`, {
      services: { logs: "write", [`service${id % 40}`]: "list" },
      statements: [
        statement({ actions: ["logs:PutLogEvents"], resources: [`arn:aws:logs:::team-${id}-logs`] }),
        ...(id % 10 === 0 ? [{ ...VIEWER, line: id }] : []),
      ],
      assumedBy: id % 3 === 0 ? [provider] : id % 25 === 1 ? [by(id - 1, `Team${id - 1}Role`)] : [],
    });
  });
  return report([...named, ...more]);
}

/** A report with `text` in every field that comes from the user's files. */
export function reportFullOf(text) {
  const at = { file: text, line: 1 };
  const said = `\`${text}\` and ${text}`;
  const doubts = [{ ...at, reason: said }];
  const shown = { ...at, sid: text, from: said, when: [said], conditions: { [text]: { [text]: [text] } } };
  const statements = [
    statement({ ...shown, actions: Array(100).fill(text), resources: [text] }),
    statement({ ...shown, actions: undefined, resources: undefined, notActions: [text], notResources: [text] }),
  ];
  const holders = [0, 1].map((id) =>
    holder(id, text, {
      ...at,
      name: text,
      services: { [text]: "read" },
      assumedBy: ["outside", "account", "service", "holder"].map((kind) => assumer(kind, text, { when: [said] })),
      workloads: [text],
      boundaries: [text],
      statements,
      unseen: doubts,
      findings: [{ ...at, rule: text, severity: "error", message: said }],
    }),
  );
  return report(holders, {
    question: { paths: [text], actions: [text], resources: [text], holders: [text], context: { [text]: [text] } },
    answers: [answer(holders[0], { via: [text], actions: [text], resources: [text], causes: doubts })],
    unseen: doubts,
  });
}
