import { expect, test } from "vitest";
import { lint, lintText } from "../../src/index.js";
import { resultsOf, reviewed } from "../helpers/changes.js";
import { allow, policy } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const [READ, ADMIN] = [policy(allow("ec2:DescribeVpcs")), policy(allow("*"))];
const MODULE = `resource "aws_iam_policy" "p" {\n  policy = jsonencode(${READ})\n}\n`;
const SEALS = {
  "git-crypt": "\0GITCRYPT\0\xff\xfe",
  "Ansible Vault": "$ANSIBLE_VAULT;1.1;AES256\n3366",
  age: "age-encryption.org/v1\n-> X25519 \0",
  GnuPG: "\x85\x02\x0c\x03\0",
  SOPS: '{\n\t"data": "ENC[AES256_GCM,data:',
  "Git LFS": "version https://git-lfs.github.com/spec/v1\noid sha256:",
};

test.each(Object.entries(SEALS))(
  "variables under %s get a notice, and a change to them is uncertain",
  async (_, start) => {
    const sealed = (rest) => ({ "prod.tfvars": Buffer.from(start + rest, "latin1") });
    const files = { "main.tf": MODULE, ...sealed("1") };
    expect(await project(files).run("")).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Not read: .*prod\.tfvars/),
    });
    expect(resultsOf(await reviewed(files, (repo) => repo.write({ "main.tf": `${MODULE}# Note.\n` })))).toEqual([]);
    expect(resultsOf(await reviewed(files, (repo) => repo.write(sealed("2"))))).toEqual(["uncertain prod.tfvars:1"]);
    expect((await project(files).run("--var-file prod.tfvars")).status).toBe(2);
  },
);

test.each(["p.json", "p.txt"])("a policy in %s that moves to Git LFS is uncertain", async (name) => {
  const files = { "main.tf": `resource "aws_iam_policy" "p" {\n  policy = file("${name}")\n}\n`, [name]: READ };
  const { uncertain } = await reviewed(files, (repo) => repo.write({ [name]: SEALS["Git LFS"] }));
  expect(uncertain.map(({ cause }) => cause).join()).toContain("Git LFS");
});

test.each(["json", "yaml", "tf", "tfvars", "tfvars.json", "hcl", "tpl", "template"])(
  "a policy in a .%s file is linted, refused or named, whatever precedes it",
  (extension) => {
    const starts = [
      ...Object.values(SEALS),
      "junk",
      "# note\n",
      "{}\n",
      "{{/* note */}}\n",
      "{# note #}",
      "{{ $a := 1 }}\n",
    ];
    const silent = starts.filter((start) => {
      const { cwd } = project({ [`p.${extension}`]: Buffer.from(start + ADMIN, "latin1") });
      const { findings, files } = lint(["."], { cwd, config: false });
      const isNamed = files.some(
        ({ status, notRead = [] }) =>
          status === "failed" || notRead.some(({ reason }) => !/encrypted|LFS/.test(reason)),
      );
      return findings.length === 0 && !isNamed;
    });
    expect(silent).toEqual([]);
  },
);

test.each([
  ["p.yaml", `${READ}\n---\nother:\n  Effect: Allow\n  Action: iam:PassRole\n`],
  [
    "main.tf",
    `${MODULE}resource "null_resource" "a" {\n  command = <<END\naws iam put-role-policy '${ADMIN}'\nEND\n}\n`,
  ],
])("in %s, a policy that is read does not hide a statement that is not", (path, text) =>
  expect(lintText(text, { path, config: false }).files[0].notRead).toHaveLength(1),
);

test.each([
  ["p.json", ADMIN.replace(/(?<=")[SEV2]/g, (letter) => `\\u00${letter.charCodeAt(0).toString(16)}`)],
  ["._p.json", ADMIN],
])("neither escapes nor a name hide the policy in %s", (name, text) => {
  const { findings } = lint(["."], { cwd: project({ [name]: text }).cwd, config: false });
  expect(findings.map(({ rule }) => rule)).toContain("privilege-escalation");
});
