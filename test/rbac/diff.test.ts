import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { diffRbac } from "../../src/rbac/index.js";
import { repository } from "../helpers/project.js";

const rule = (verbs, resources, more = {}) => ({ apiGroups: [""], resources, verbs, ...more });
const role = (namespace, rules, name = "app") => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: namespace ? "Role" : "ClusterRole",
  metadata: { name, namespace },
  rules,
});
const binding = (namespace, { kind, metadata }, user = "a") => ({
  kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
  metadata: { name: "b", namespace },
  roleRef: { kind, name: metadata.name },
  subjects: [{ kind: "User", name: user }],
});
const bound = (namespace, object, user) => [object, binding(namespace, object, user)];
const manifest = (objects) =>
  typeof objects === "string" ? objects : objects.map((object) => stringify(object)).join("---\n");
const diff = (old, now) =>
  diffRbac(...[old, now].map((objects) => [{ path: "rbac.yaml", text: manifest(objects) }])).diff;
const summary = (old, now) =>
  diff(old, now).changes.map(
    ({ change, policy, actions, resources }) => `${policy}: ${change} ${actions} ${resources}`,
  );
const READ = [rule(["get"], ["pods"])];

test.each([
  [
    "splitting",
    [role("n", [rule(["get", "list"], ["pods", "nodes"])])],
    [role("n", [rule(["list"], ["nodes", "pods"]), rule(["get"], ["nodes", "pods"])])],
    [],
  ],
  ["a list", [role("n", READ)], [{ kind: "List", items: [role("n", READ)] }], []],
  ["a ClusterRole to a Role", [role(undefined, READ)], [role("n", READ)], ["app: narrowed get pods"]],
  [
    "a RoleBinding for a ClusterRole",
    bound(undefined, role(undefined, READ)),
    bound("n", role(undefined, READ)),
    ["User a: narrowed get pods"],
  ],
  [
    "resourceNames",
    [role("n", READ)],
    [role("n", [rule(["get"], ["pods"], { resourceNames: ["x"] })])],
    ["app: narrowed get pods"],
  ],
  ["another namespace", [role("n", READ)], [role("m", READ)], ["app: changed get pods"]],
  ["a subresource", [role("n", [rule(["get"], ["pods", "pods/log"])])], [role("n", READ)], ["app: lost get pods/log"]],
  ["a wildcard spelt out", [role("n", [rule(["*"], ["pods"])])], [role("n", READ)], ["app: narrowed * pods"]],
  [
    "a URL",
    [role(undefined, [{ nonResourceURLs: ["/health*"], verbs: ["get"] }])],
    [role(undefined, [{ nonResourceURLs: ["/health*", "/healthz", "/metrics"], verbs: ["get"] }])],
    ["app: gained get /metrics"],
  ],
  [
    "another subject",
    bound("n", role("n", READ), "a"),
    bound("n", role("n", READ), "b"),
    ["User a: lost get pods", "User b: gained get pods"],
  ],
])("%s", (_, old, now, expected) => expect(summary(old, now)).toEqual(expected));

test("reports a changed subject, and a binding to a role that is defined elsewhere", () => {
  const admin = { kind: "ClusterRole", metadata: { name: "cluster-admin" } };
  expect(diff([binding(undefined, admin, "a")], [binding(undefined, admin, "b")]).bindings).toMatchObject([
    { change: "gained", role: "cluster-admin", subject: "User b" },
    { change: "lost", role: "cluster-admin", subject: "User a" },
  ]);
});

const chart = (verbs, more = "") => `{{- if .Values.rbac }}
{{/* A comment
over two lines */}}
kind: Role
metadata:
  name: {{ include "name" . }}
  labels:
    {{- include "labels" . | nindent 4 }}
rules:
  {{- range .Values.groups }}
  - apiGroups: [{{ . | quote }}]
    resources: ["leases"]
    verbs: ${verbs}
  {{- end }}
  ${more}
---
kind: RoleBinding
roleRef: { kind: Role, name: {{ include "name" . }} }
subjects:
  - kind: ServiceAccount
    name: {{ .Values.account }}
{{- end }}
`;

test("reads a Helm template as written, and says what it assumed and could not see", () => {
  const { changes, notes, uncertain } = diff(chart("[get]"), chart("[get, update]", "{{ toYaml .Values.rules }}"));
  expect(changes).toMatchObject([
    { change: "gained", policy: '{{ include "name" . }}', actions: ["update"], after: [{ line: 11 }] },
  ]);
  expect(notes).toEqual([expect.stringContaining("count as one subject")]);
  expect(uncertain).toMatchObject([{ cause: expect.stringContaining("toYaml") }]);
});

test("a Helm `if` that goes is uncertain", () => {
  const text = chart("[get]");
  expect(diff(`{{ if .Values.debug }}\n${text}\n{{ end }}`, text)).toMatchObject({
    changes: [],
    uncertain: [{ line: 1, cause: expect.stringContaining(".Values.debug") }],
  });
  expect(diff(text, `${text}\n# A comment.`).uncertain).toEqual([]);
});

test("review includes the summary, with bindings from an untouched file", async () => {
  const repo = repository({
    "k8s/role.yaml": manifest([role(undefined, READ)]),
    "k8s/binding.yaml": manifest([binding("n", role(undefined, READ))]),
  });
  repo.commit({ "k8s/role.yaml": manifest([role(undefined, [rule(["get", "delete"], ["pods"])])]) });
  expect((await repo.run("review --base main")).stdout).toContain("**gained** `delete` on `pods` in namespace `n`");
});

test("no gain or loss that a brute-force check finds goes unreported, and none is made up", () => {
  const some = (...items) => fc.subarray(items, { minLength: 1, maxLength: 2 });
  const rules = fc.array(
    fc.record(
      {
        apiGroups: some("", "apps", "*"),
        resources: some("pods", "pods/log", "jobs", "*/log", "*"),
        verbs: some("get", "update", "*"),
        resourceNames: some("x", "y"),
      },
      { requiredKeys: ["apiGroups", "resources", "verbs"] },
    ),
    { maxLength: 2 },
  );
  const grants = fc.array(
    fc.record({
      rules,
      namespace: fc.constantFrom(undefined, "n", "m"),
      isCluster: fc.boolean(),
      user: fc.constantFrom("a", "b"),
    }),
    { maxLength: 2 },
  );
  const objects = (list) =>
    list.flatMap(({ rules: own, namespace, isCluster, user }, index) =>
      bound(namespace, role(isCluster ? undefined : namespace, own, `r${index}`), user),
    );
  const world = {
    user: ["a", "b"],
    namespace: ["n", "m", "other"],
    group: ["", "apps", "other"],
    resource: ["pods", "pods/log", "jobs", "jobs/log", "other"],
    verb: ["get", "update", "other"],
    name: ["x", "y", "other"],
  };
  const requests = Object.entries(world).reduce(
    (all, [field, values]) => all.flatMap((request) => values.map((value) => ({ ...request, [field]: value }))),
    [{}],
  );
  const has = (list, value) => list.includes("*") || list.includes(value);
  const hasResource = (list, resource) => has(list, resource) || (resource.endsWith("/log") && list.includes("*/log"));
  const allows = (list, { user, namespace, group, resource, verb, name }) =>
    list.some(
      (grant) =>
        grant.user === user &&
        (grant.namespace ?? namespace) === namespace &&
        grant.rules.some(
          (each) =>
            has(each.apiGroups, group) &&
            has(each.verbs, verb) &&
            hasResource(each.resources, resource) &&
            (each.resourceNames?.includes(name) ?? true),
        ),
    );

  fc.assert(
    fc.property(grants, grants, grants, (shared, dropped, added) => {
      const [old, now] = [
        [...shared, ...dropped],
        [...shared, ...added],
      ];
      const { changes } = diff(objects(old), objects(now));
      const isAbout = (change, request) =>
        change.policy === `User ${request.user}` &&
        has(change.actions, request.verb) &&
        hasResource(change.resources, request.resource);
      const differing = requests.filter((request) => allows(old, request) !== allows(now, request));
      const kindsFor = (request) => (allows(now, request) ? /gained|widened|changed/ : /lost|narrowed|changed/);
      expect(
        differing.filter(
          (request) => !changes.some((change) => isAbout(change, request) && kindsFor(request).test(change.change)),
        ),
      ).toEqual([]);
      expect(changes.filter((change) => !differing.some((request) => isAbout(change, request)))).toEqual([]);
    }),
  );
});
