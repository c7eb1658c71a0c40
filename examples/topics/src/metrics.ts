// A metric of your own: one series for each Team, which goes when the Team does.
import { defineController, defineGauge, defineOperator, defineResource, z } from '@ballast/framework';

const Members = defineGauge({ name: 'team_members', help: 'People in each Team', labels: ['namespace', 'name'] });

/** A list of people. */
export const Team = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Team',
  spec: z.object({ members: z.array(z.string()) }),
});

const teams = defineController({
  for: Team,
  reconcile({ metadata: { namespace, name }, spec }, { metric }) {
    metric(Members).set({ namespace, name }, spec.members.length);
  },
  forget: (ref, { metric }) => metric(Members).remove(ref),
});

/** Reports the size of each Team. */
export const teamOperator = defineOperator({ name: 'team-operator', metrics: [Members], controllers: [teams] });
