package report

// style is a constant and no embedded file, whose line ends a checkout could change.
const style = `
:root{color-scheme:light dark;--paper:#fdfcfa;--card:#fff;--ink:#1d2129;--soft:#59616e;--line:#dfddd6;--wash:#f3f1ec;--link:#23477f;--allow:#1f7468;--escalate:#9c6200;--block:#b3312c}
@media screen and (prefers-color-scheme:dark){:root{--paper:#14171c;--card:#1b1f26;--ink:#e7e9ed;--soft:#a0a8b5;--line:#333a45;--wash:#252a33;--link:#9dbcf0;--allow:#5cc2b1;--escalate:#e7b04f;--block:#f28b84}}
*{box-sizing:border-box}
body{max-width:64rem;margin:0 auto;padding:2.5rem 2rem;background:var(--paper);color:var(--ink);font:15px/1.5 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;overflow-wrap:anywhere}
h1,h2,.brand b{font-family:Charter,"Bitstream Charter",Cambria,Georgia,serif}
h1{margin:1.6rem 0 .3rem;font-size:2.3rem;line-height:1.15}
h2{margin:3rem 0 .6rem;padding-top:1rem;border-top:1px solid var(--line);font-size:1.5rem}
h3{margin:1.8rem 0 .4rem;font-size:1.02rem}
p{max-width:46rem;margin:.5rem 0}
a,summary{color:var(--link)}
.brand{max-width:none;margin:0;padding-bottom:.6rem;border-bottom:2px solid var(--ink);color:var(--soft)}
.brand b{margin-right:.6rem;color:var(--ink);font-size:1.3rem}
.lead,.none,.kind,small,dt,th,footer,.id,i{color:var(--soft)}
.lead b{color:var(--ink)}
nav{display:flex;flex-wrap:wrap;gap:.2rem 1.2rem;margin-top:1.2rem;font-size:.9rem}
nav a{text-decoration:none}
nav a:hover{text-decoration:underline}
#summary{margin-top:1.4rem}
footer{margin-top:3rem;padding-top:.8rem;border-top:2px solid var(--ink);font-size:.85rem}
small,q{display:block}
small{font-size:.85rem}
q{font-style:italic}
time{white-space:nowrap}
code,pre,.id,.cp{font-family:ui-monospace,Menlo,Consolas,monospace;font-size:.86em}
.id{font-size:.78rem;font-weight:400}
details code{padding:0 .2em;border-radius:3px;background:var(--wash)}
pre{margin:.6rem 0;padding:.7rem 1rem;border-radius:6px;background:var(--wash);font-size:.95rem;white-space:pre-wrap}
bdi{white-space:pre-wrap}
td,dd,h3,p{overflow:clip}
.cp{margin:0 1px;padding:0 2px;border:1px dashed;border-radius:3px;font-size:.72em;white-space:nowrap;direction:ltr;unicode-bidi:isolate}
.allow{color:var(--allow)}
.escalate{color:var(--escalate)}
.block{color:var(--block)}
.plain{color:var(--soft)}
.verdict{font-weight:600}
.verdict::before{content:"";display:inline-block;width:.7em;height:.7em;margin-right:.45em;background:currentColor;print-color-adjust:exact}
.verdict.allow::before{border-radius:50%}
.verdict.escalate::before{clip-path:polygon(50% 0,100% 100%,0 100%)}
.tag{display:inline-block;padding:0 .55em;border:1px solid;border-radius:.8em;font-size:.78rem;font-weight:600}
.kind{margin:0 .3rem;font-weight:400}
.notice{max-width:none;margin:1rem 0;padding:.5rem .9rem;border-left:3px solid var(--soft);background:var(--wash)}
.tiles{display:grid;grid-template-columns:repeat(4,1fr);gap:.75rem;margin:1.2rem 0;padding:0;list-style:none}
.tiles li,article,figure{padding:.9rem 1.1rem;border:1px solid var(--line);border-radius:8px;background:var(--card)}
.tiles b{display:block;font-size:1.75rem;line-height:1.3;font-weight:600}
article,figure{margin:.8rem 0}
article h3{margin-top:0}
dl{display:grid;grid-template-columns:9.5rem minmax(0,1fr);gap:.3rem 1rem;margin:.6rem 0}
dt::first-letter{text-transform:uppercase}
dd{margin:0}
summary{margin-top:.5rem;cursor:pointer}
table{width:100%;margin:.6rem 0;border-collapse:collapse;font-size:.93rem}
th,td{padding:.45rem 1rem .45rem 0;border-bottom:1px solid var(--line);text-align:left;vertical-align:top}
th{border-color:var(--soft);font-size:.8rem;font-weight:600;white-space:nowrap}
th:last-child,td:last-child{padding-right:0}
article tr:last-child td{border:0}
.n{width:7rem;text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}
.figures td{vertical-align:middle}
.story{table-layout:fixed}
.story th:first-child{width:30%}
.rules th:last-child{width:6rem}
svg{display:block;width:100%;fill:currentColor}
.lane{display:flex;justify-content:space-between;align-items:baseline;margin-bottom:.3rem}
.bars{height:4.5rem;border-bottom:1px solid var(--soft)}
.bars+.lane{margin-top:.9rem}
.ticks{height:20px;overflow:visible;color:var(--soft);font-size:12px}
.ticks line{stroke:var(--soft)}
.spark{height:2.8rem}
.floor{stroke:var(--line);vector-effect:non-scaling-stroke}
[data-label="Over time"]{width:30%;padding-left:1rem}
th.n+th:not(.n){padding-left:1rem}
.pair{display:grid;grid-template-columns:1fr 1fr;gap:0 2.5rem}
ol,.pair ul{margin:.4rem 0;padding-left:1.3rem}
ol li,.pair li{margin:.3rem 0}
@media screen and (max-width:44rem){
body{padding:1.2rem 1rem}
h1{font-size:1.7rem}
.tiles{grid-template-columns:1fr 1fr}
.tiles b{font-size:1.4rem}
.pair,dl{display:block}
dt{margin-top:.5rem;font-size:.85rem}
thead,.wide,td:empty{display:none}
table,tbody{display:block}
tr{display:flex;flex-wrap:wrap;padding:.5rem 0;border-bottom:1px solid var(--line)}
article tr:last-child{border:0}
td,td[data-label]{width:100%;padding:.15rem 0;border:0}
td.n{flex:1;width:auto;text-align:left}
td+td::before{content:attr(data-label);display:block;color:var(--soft);font-size:.75rem}
}
@page{margin:16mm}
@media print{
:root{--paper:#fff;font-size:12px}
body{max-width:none;padding:0;font-size:1rem}
nav{display:none}
h2,h3,summary,h2+p,h3+p{break-after:avoid}
tr,figure,.tiles,.pair,dl{break-inside:avoid}
::details-content{content-visibility:visible}
summary{list-style:none;color:var(--soft)}
}
`
