DROP INDEX iwant_wants_owner;
CREATE INDEX iwant_wants_owner ON iwant_wants (agent, end_user, created_at);
