"""The example's sentence patterns. <A|B> is a name of one of these kinds, or a filler."""

FILLERS = {
    "when": "on Monday; on Tuesday; on Friday; last week; in March; in October; yesterday; "
    "this spring; at dawn; after the storm; before the holidays; late on Sunday",
    "said": "said; warned; insisted; admitted; explained; argued; confirmed; wrote",
    "role": "mayor; engineer; captain; historian; coach; judge; baker; nurse; pilot; treasurer",
    "title": "Mr; Ms; Dr; Professor; Councillor; Inspector",
    "thing": "bridge; harbour; library; railway; clinic; market; lighthouse; school; ferry; dam",
    "goods": "timber; wool; glass; apples; turbines; paper; salt; bicycles; cheese; copper",
    "quality": "old; new; narrow; crowded; famous; damaged; quiet; costly; unfinished",
    "number": "two; five; twelve; forty; 90; 150; 320; 1,200",
    "people": "workers; farmers; students; visitors; residents; sailors; musicians; volunteers",
    "went": "travelled; moved; sailed; returned; drove; walked",
    "weather": "heavy rain; thick fog; snow; a dry wind; hail; a heat wave",
    "claim": "the <quality> <thing> would reopen <when>; prices of <goods> had fallen; "
    "<number> <people> were still waiting; the <thing> in <LOC> was safe; "
    "nobody had asked <PER|ORG>; <ORG|PER> would pay for the <thing>; the plan was too <quality>",
    "anyone": "<PER>; <ORG>; <LOC>; <PER>; <ORG>; <EVENT>",
}
TEMPLATES = """\
<PER> <said> <when> that <claim>
<title> <PER> , a retired <role> , <said> that <claim>
the <role> <PER> <went> to <LOC> <when>
<claim> , <said> <PER>
<PER> , who was born in <LOC> , joined <ORG> <when>
<PER> married <PER> in the <quality> town of <LOC>
friends describe <PER> as a patient <role>
<PER> told reporters that <claim>
her brother <PER> keeps a shop near the <thing>
<weather> closed the road between <LOC> and <LOC> <when>
<number> <people> <went> from <LOC> to <LOC>
the <thing> north of <LOC> is <quality> again
<people> in <LOC> expect <weather> <when>
the village of <LOC> has <number> <people> and one <thing>
trains to <LOC> were delayed by <weather>
<LOC> lies <number> miles from the coast
shares in <ORG> rose <when> as orders for <goods> grew
<ORG> employs <number> <people> at its plant in <LOC>
a spokesman for <ORG> <said> that <claim>
the company <ORG> sells <goods> and <goods>
<ORG> bought its rival <ORG> for <number> million
<ORG> reported a loss <when> and cut <number> jobs
the board of <ORG> chose <PER> as its <role>
<ORG> beat <ORG> by a single goal <when>
tickets for the <EVENT> sold out <when>
<PER> won the <EVENT> for the second time
this year 's <EVENT> drew <number> <people> to <LOC>
the annual <EVENT> was postponed because of <weather>
during the <EVENT> the <thing> stays open all night
<anyone> was in the news again <when>
the report mentions <anyone> only once
few <people> had heard of <anyone> until then
much now depends on <anyone> and <anyone>
<anyone> 's future remains uncertain
a new book about <anyone> appeared <when>
the <people> spoke warmly of <anyone>
the debate turned to <anyone> <when>
photographs of <anyone> hang in the <thing>
critics compared <anyone> with <anyone>
<anyone> has changed little , <said> the <role>
the <quality> <thing> needs <number> more <people>
<weather> is likely <when> , and <people> should stay at home
the Council <said> that <claim>""".splitlines()
