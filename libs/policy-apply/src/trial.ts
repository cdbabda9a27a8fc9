class Rollback<Outcome> extends Error {
  constructor(readonly outcome: Outcome) {
    super('A trial is never committed');
  }
}

/** Runs a transaction that may end by calling `rollBack`, and then resolves to what it passed. */
export async function tried<Outcome>(
  transaction: (rollBack: (outcome: Outcome) => never) => Promise<Outcome>,
): Promise<Outcome> {
  try {
    return await transaction((outcome) => {
      throw new Rollback(outcome);
    });
  } catch (error) {
    if (error instanceof Rollback) return error.outcome as Outcome;
    throw error;
  }
}
