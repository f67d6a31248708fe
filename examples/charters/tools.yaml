tools:
  - name: run_claims_workflow
    inputSchema:
      type: object
      properties:
        claim_id: {type: string, pattern: '^C-[0-9]+$'}
      required: [claim_id]
      additionalProperties: false
