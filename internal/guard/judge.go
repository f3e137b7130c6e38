package guard

import (
	"cmp"
	"slices"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox"
	"suna/internal/tool"
)

// A judge holds the state of one call's judgement.
type judge struct {
	*Guard
	machine sandbox.Machine
	info    sandbox.Info
	at      *places
	call    Call
	grants  []rule

	judged   map[fileKey]Risk    // since a loop uses the same files over and over
	secrets  map[string][]string // the secret files below a folder
	findings []finding
	beyond   sandbox.Access
	readOnly bool
}

// A finding is the judgement of one part of a call.
type finding struct {
	decision Decision
	risk     Risk
	reason   string
	// rank orders findings of one decision and risk: the highest gives the reason.
	rank int
	// grant would allow this part in future. Without one it is asked every time.
	grant *config.Rule
}

// The ranks. Refusals go in the order of the rules.
const (
	rankRead = iota
	rankPlain
	rankBeyond
	rankBlocked
	rankWorkspace
	rankHard
)

// An act is a risky part of a call that no hard rule, workspace or blocked rule
// stops. The allowed rules and the mode decide about it.
type act struct {
	reason string
	risk   Risk
	// names are what an allow rule may match: the command, the path or the URL.
	names []string
	// phrase names the act with its verb, as in "write /a/b", so that approving
	// one use of a thing does not approve another.
	phrase string

	vague       bool // may do something else next time, so no grant can describe it
	reads       bool // risky, though it changes nothing
	undoable    bool // smart mode lets it through
	personal    bool // neither a review nor auto mode may approve it
	beyond      bool // needs more than the sandbox allows
	unsandboxed bool // runs with no sandbox at all
}

func (j *judge) effect(e tool.Effect) {
	switch e.Kind {
	case tool.Read, tool.Write:
		j.fileEffect(e)
	case tool.Run:
		j.run(e)
	case tool.Connect:
		j.connect(e)
	case tool.Use:
		j.use(e)
	case tool.Extend:
		j.readOnly = false
		if !j.isBlocked(e.Target) {
			j.needPerson(Medium, i18n.English("changes what Suna does in future: %s", e.Target), false)
		}
	default:
		j.readOnly = false
		j.refuse(rankHard, Medium, i18n.English("has an effect that the Guard does not know: %s", e.Kind))
	}
}

func (j *judge) use(e tool.Effect) {
	j.readOnly = j.readOnly && !e.Changes
	if !j.isBlocked(e.Target) && e.Changes {
		j.weigh(act{reason: i18n.English("uses %s, which may change things", e.Target), risk: Medium, names: []string{e.Target}})
	}
}

func (j *judge) refuse(rank int, risk Risk, reason string) {
	j.findings = append(j.findings, finding{decision: Deny, risk: risk, reason: reason, rank: rank})
}

// isBlocked refuses the call if a blocked rule matches one of texts.
func (j *judge) isBlocked(texts ...string) bool {
	for _, r := range j.blocked {
		if r.isFor(j.call.Tool) && r.matchesAny(texts) {
			j.refuse(rankBlocked, Medium, i18n.English("blocked by your rule: %s", cmp.Or(r.Reason, r.Pattern)))
			return true
		}
	}
	return false
}

// needPerson asks in every mode, every time, whatever the rules allow.
func (j *judge) needPerson(risk Risk, reason string, reads bool) {
	if j.setup.Mode == "readonly" && !reads {
		j.refuse(rankPlain, risk, i18n.English("not allowed in readonly mode: %s", reason))
		return
	}
	j.findings = append(j.findings, finding{decision: Ask, risk: risk, reason: reason, rank: rankHard})
}

// weigh judges an act by the allowed rules and the grants, then by the mode.
func (j *judge) weigh(a act) {
	f := finding{decision: Allow, risk: a.risk, reason: a.reason, rank: rankPlain}
	if a.beyond || a.unsandboxed {
		f.rank, a.personal = rankBeyond, true
	}
	covers := func(r rule) bool { return r.isFor(j.call.Tool) && r.covers(a) }
	switch mode, allowed := j.setup.Mode, slices.IndexFunc(j.allowed, covers); {
	case allowed >= 0:
		f.reason = i18n.English("allowed by your rule: %s", cmp.Or(j.allowed[allowed].Reason, j.allowed[allowed].Pattern))
	case a.risk != High && slices.ContainsFunc(j.grants, covers):
		f.reason = i18n.English("you allowed this for the session")
	case mode == "readonly" && !a.reads:
		f.decision, f.reason = Deny, i18n.English("not allowed in readonly mode: %s", a.reason)
	case mode == "ask", mode == "readonly", a.personal:
		f.decision = Ask
	case mode == "auto":
		f.reason = i18n.English("allowed in auto mode: %s", a.reason)
	case a.undoable:
		f.reason = i18n.English("undo covers this: %s", a.reason)
	default:
		f.decision = Review
	}
	if name := cmp.Or(a.phrase, cmp.Or(a.names...)); a.risk != High && !a.vague && name != "" {
		f.grant = &config.Rule{Pattern: exactly(name), Tool: j.call.Tool, Unsandboxed: a.unsandboxed}
	}
	j.findings = append(j.findings, f)
}

// verdict sums up the findings.
func (j *judge) verdict() Verdict {
	worst := finding{decision: Allow, risk: Low, reason: i18n.English("only reads")}
	if len(j.call.Effects) == 0 {
		worst.reason = i18n.English("changes nothing")
	}
	risk := Low
	for _, f := range j.findings {
		if f.outweighs(worst) {
			worst = f
		}
		if f.risk.level() > risk.level() {
			risk = f.risk
		}
	}
	v := Verdict{Decision: worst.decision, Risk: risk, Reason: worst.reason, ReadOnly: j.readOnly}
	if v.Decision == Deny {
		return v
	}
	v.Beyond = j.beyond
	v.Beyond.Read, v.Beyond.Write = slices.Compact(j.beyond.Read), slices.Compact(j.beyond.Write)
	if v.Decision == Allow {
		return v
	}
	if j.beyond.Unconfined || len(j.beyond.Read)+len(j.beyond.Write) > 0 {
		v.Reason = i18n.English("needs more than the sandbox allows: %s", v.Reason)
	}
	if risk != High {
		v.Grants = j.missingGrants()
	}
	return v
}

// missingGrants returns the rules that would let the whole call through, or none
// if no rules could.
func (j *judge) missingGrants() (grants []config.Rule) {
	seen := map[config.Rule]bool{}
	for _, f := range j.findings {
		switch {
		case f.decision == Allow:
		case f.grant == nil:
			return nil
		case !seen[*f.grant]:
			seen[*f.grant] = true
			grants = append(grants, *f.grant)
		}
	}
	return grants
}

func (f finding) outweighs(other finding) bool {
	byRisk, byRank := cmp.Compare(f.risk.level(), other.risk.level()), cmp.Compare(f.rank, other.rank)
	if f.decision == Deny {
		byRisk = 0
	}
	return cmp.Or(cmp.Compare(f.decision.level(), other.decision.level()), byRisk, byRank) > 0
}

func (d Decision) level() int { return slices.Index([]Decision{Allow, Review, Ask, Deny}, d) }
func (r Risk) level() int     { return slices.Index([]Risk{Low, Medium, High}, r) }
