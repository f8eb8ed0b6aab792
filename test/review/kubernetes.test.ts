import { expect, test } from "vitest";
import { editing, reviewed } from "../helpers/changes.js";

const role = (verbs, labels = "{}") =>
  `kind: ClusterRole\nmetadata:\n  name: app\n  labels: ${labels}\nrules:\n  - apiGroups: [""]\n    resources: [secrets]\n    verbs:\n      - ${verbs}\n`;
const FILES = {
  "chart/templates/role.yaml": role('{{ include "verb" . }}', '{{ include "labels" . }}'),
  "chart/templates/_helpers.tpl":
    '{{- define "verb" }}{{ default "get" .Values.verb }}{{ end }}\n{{/* Labels. */}}\n{{- define "labels" }}{team: {{ .Values.team }} }{{ end }}\n',
  "chart/values.yaml": "verb: list\nteam: blue\n",
  "base/kustomization.yaml": "resources:\n  - role.yaml\n  # - admin.yaml\n  - service.yaml\n",
  "base/role.yaml": role("get", "{ team: blue }").replace("app", "reader"),
  "base/admin.yaml": role("delete").replace("app", "admin"),
  "base/service.yaml": "kind: Service\n",
  "prod/kustomization.yaml":
    "namespace: web\nresources: [../base]\nimages: [{ name: app, newTag: v1 }]\npatches:\n  - { path: patches/verbs.yaml, target: { kind: ClusterRole } }\n",
  "prod/patches/verbs.yaml": "- { op: add, path: /rules/0/verbs/-, value: list }\n",
  "auth.yaml": "kind: ConfigMap\nmetadata: { name: aws-auth }\ndata:\n  mapRoles: |\n    - groups: [viewers]\n",
  "main.tf": 'resource "kubernetes_cluster_role_binding" "a" {\n  role_ref {\n    name = "view"\n  }\n}\n',
};

test.each([
  ["chart/templates/_helpers.tpl", '"get"', '"*"', "`verb`"],
  ["chart/values.yaml", "list", "delete", "`verb`"],
  ["base/kustomization.yaml", "# ", "", "`admin.yaml` is now applied"],
  ["prod/kustomization.yaml", "web", "kube-system", "namespace"],
  ["prod/patches/verbs.yaml", "list", "delete", "`delete` in place of `list`"],
  ["base/role.yaml", "team: blue", 'rbac.authorization.k8s.io/aggregate-to-view: "true"', "adds the rules of"],
  ["auth.yaml", "viewers", "system:masters", "may use the cluster"],
  ["main.tf", "view", "cluster-admin", "grants"],
])("in %s, %s to %s is uncertain", async (file, before, after, words) => {
  const { changes, uncertain } = await reviewed(FILES, editing(file, before, after));
  expect([changes, uncertain.map(({ cause }) => cause)]).toEqual([[], [expect.stringContaining(words)]]);
});

test.each([
  ["chart/templates/_helpers.tpl", "Labels.", "Common labels."],
  ["chart/templates/_helpers.tpl", "{team", "{owner"],
  ["chart/values.yaml", "blue", "green"],
  ["chart/templates/role.yaml", '"verb" .', '"verb" . | quote'],
  ["base/kustomization.yaml", "  - service.yaml\n", ""],
  ["prod/kustomization.yaml", "v1", "v2"],
])("in %s, %s to %s is no change", async (file, before, after) => {
  expect(await reviewed(FILES, editing(file, before, after))).toMatchObject({ changes: [], uncertain: [] });
});
