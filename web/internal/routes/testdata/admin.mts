import * as berth from "./berth.mjs";

export async function administer(baseUrl: string, token: string): Promise<string> {
  const options = { baseUrl, headers: { Authorization: `Bearer ${token}` } };
  const quota = await berth.putQuota("aerodynamics", "member@example.org", { credits: "500", period: "week" }, {}, options);
  const pending = await berth.listApprovals(options);
  const approved = await berth.decideBooking(pending.items[0].id, { approve: true }, {}, options);
  const statement = await berth.getStatement("aerodynamics-gold", "2027-02", {}, options);
  return `${quota.credits} credits a ${quota.period}; ${approved.state}; ${statement.total}`;
}
