//! A small export of each platform, and the listings that it must give.

use iwant_supply::Format;

/// The format, the feed, and each listing as [`brief`](crate::feeds::brief) shows it.
pub(crate) const EXPORTS: &[(Format, &str, &[&str])] = &[
    (
        Format::Shopify,
        "Title,URL handle,Published on online store,Status,SKU,Barcodes,Option1 name,Option1 value,Price,Compare-at price,\
         Cost per item,Inventory tracker,Inventory quantity,Continue selling when out of stock,Price / International,\
         Google Shopping / Manufacturer part number (MPN),Sale note (product.metafields.custom.sale)
Jam,jam,TRUE,Active,J-S,ean:4006381333931; upc:036000291452,Size,Small,8.00,10.00,2.00,shopify,0,DENY,9.00,J1,20% off
,jam,,,J-L,,,Large,12.00,,3.00,shopify,0,CONTINUE,,,
Sample,sample,TRUE,Unlisted,,,Title,Default Title,1.00,,,,,,,,
Spoon,spoon,TRUE,Active,,,Title,Default Title,3.00,0.00,,,0,,,,
",
        &[
            "jam/Small: Jam - Small, 800 was 1000, sold out, of jam",
            "jam/Large: Jam - Large, 1200, in stock, of jam",
            "spoon: Spoon, 300, in stock",
        ],
    ),
    (
        Format::Shopify,
        r#"{"id": 1, "title": "Apron", "handle": "apron", "price": 2400, "price_min": 2400, "price_varies": true,
"options": [{"name": "Colour", "values": ["Red", "Blue"]}], "variants": [
{"id": 2, "title": "Red", "option1": "Red", "price": 2400, "compare_at_price": 3000, "available": true, "unit_price": 50},
{"id": 3, "title": "Blue", "option1": "Blue", "price": 2650, "available": false, "inventory_management": null}]}"#,
        &["2: Apron - Red, 2400 was 3000, in stock, of apron", "3: Apron - Blue, 2650, sold out, of apron"],
    ),
    (
        Format::WooCommerce,
        "ID,Type,SKU,Naam,Gepubliceerd,Zichtbaarheid in catalogus,Einddatum actieprijs,Btw status,Op voorraad?,Actieprijs,\
         Reguliere prijs,Hoofd,Naam eigenschap 1,Waarde eigenschap 1,Zichtbare eigenschap 1
1,variable,K,Kaars,1,visible,,taxable,1,,,,Kleur,\"Wit, Rood\",1
2,variation,,Kaars,1,visible,2020-01-31,taxable,1,4,6,K,Kleur,Wit,
3,variation,,Kaars - Rood,1,visible,,taxable,0,5,6,id:1,Kleur,Rood,
4,variable,,Lont,1,hidden,,taxable,1,,,,,,
5,variation,,Lont - Lang,1,visible,,taxable,1,,2,id:4,Maat,Lang,
6,simple,,Was,2,visible,,taxable,1,,9,,,,
",
        &["2: Kaars - Wit, 600, in stock, of 1", "3: Kaars - Rood, 500 was 600, sold out, of 1"],
    ),
    (
        Format::WooCommerce,
        "ID,Tipo,SKU,Nome,Publicado,Visibilidade no catálogo,Em estoque?,Estoque,Preço promocional,Preço,Ascendente
7,simple,,Caneca,1,visible,1,3,\"19,90\",\"25,00\",
8,simple,,Prato,0,visible,1,,,30,
",
        &["7: Caneca, 1990 was 2500, in stock"],
    ),
    (
        Format::WooCommerce,
        "ID,Typ,SKU,Nazwa,Opublikowano,Widoczność w katalogu,Status podatku,W magazynie?,Cena promocyjna,Cena,Element nadrzędny
7,simple,,Kubek,1,visible,taxable,0,,25,
8,simple,,Talerz,'-1,visible,taxable,1,,30,
",
        &["7: Kubek, 2500, sold out"],
    ),
    (
        Format::WooCommerce,
        r#"[{"id": 1, "name": "Mug", "parent": 0, "type": "simple", "on_sale": true, "is_in_stock": true, "is_on_backorder": false,
"prices": {"price": "1600", "regular_price": "1800", "sale_price": "1600", "price_range": null, "currency_code": "EUR", "currency_minor_unit": 2}},
{"id": 2, "name": "Tee", "parent": 0, "type": "variable", "is_in_stock": true, "variations": [{"id": 3}],
"prices": {"price": "900", "price_range": {"min_amount": "900", "max_amount": "1100"}, "currency_code": "EUR", "currency_minor_unit": 2}},
{"id": 3, "name": "Tee", "parent": 2, "type": "variation", "variation": "Size: XL", "is_in_stock": true, "is_on_backorder": true,
"prices": {"price": "1100", "regular_price": "1100", "currency_code": "EUR", "currency_minor_unit": 2}},
{"id": 4, "name": "Cap", "parent": 0, "type": "variable",
"prices": {"price": "500", "price_range": {"min_amount": "500", "max_amount": "700"}, "currency_code": "EUR", "currency_minor_unit": 2}}]"#,
        &["1: Mug, 1600 was 1800, in stock", "3: Tee - XL, 1100, of 2"],
    ),
    (
        Format::Wix,
        "handleId,fieldType,name,productImageUrl,sku,price,surcharge,visible,discountMode,discountValue,inventory,cost,\
         productOptionName1,productOptionDescription1
p1,Product,Shawl,a~mv2.jpg;b~mv2.jpg,,50.0,,true,PERCENT,10.0,0,20,Color,\"rgb(0,0,0):Black;#ff0000:Red;#0000ff:Blue\"
p1,Variant,,,S1,,,true,,,4,,,\"rgb(0,0,0):Black\"
p1,Variant,,,S1,,10.0,true,,,0,,,#ff0000:Red
p1,Variant,,,S1,,,false,,,2,,,#0000ff:Blue
p2,Product,Pin,,,7.0,,true,AMOUNT,2.0,InStock,,Size,S;M
p3,Product,Old pin,,X,7.0,,false,PERCENT,0.0,InStock,,,
",
        &[
            "p1/Black: Shawl - Black, 4500 was 5000, in stock, of p1",
            "p1/Red: Shawl - Red, 5400 was 6000, sold out, of p1",
            "p2: Pin, 500 was 700, in stock",
        ],
    ),
    (
        Format::Wix,
        "handle,fieldType,name,visible,media,price,strikethroughPrice,inventory,preOrderEnabled,sku,productOptionName1,productOptionChoices1
bag,PRODUCT,Bag,TRUE,,,,,,,Size,S;L
bag,VARIANT,,TRUE,,20,25,IN_STOCK,,B1,Size,S
bag,VARIANT,,TRUE,,30,,OUT_OF_STOCK,TRUE,B2,Size,L
bag,MEDIA,,,c~mv2.jpg,,,,,,,
",
        &["bag/S: Bag - S, 2000 was 2500, in stock, of bag", "bag/L: Bag - L, 3000, of bag"],
    ),
    (
        Format::Squarespace,
        "Product ID [Non Editable],Variant ID [Non Editable],Product Page,Product URL,Title,SKU,Option Name 1,Option Value 1,\
         Price,Sale Price,On Sale,Stock,Visible
a,a1,shop,vase,Vase,V1,Size,Tall,40.00,30.00,Yes,Unlimited,Yes
,a2,,,,,Size,Short,25.00,10.00,No,0,
b,b1,shop,bowl,Bowl,B1,Size,Wide,15.00,0.00,No,3,No
,b2,,,,B2,Size,Deep,15.00,0.00,No,3,
",
        &["V1: Vase - Tall, 3000 was 4000, in stock, of a", "a2: Vase - Short, 2500, sold out, of a"],
    ),
    (
        Format::BigCommerce,
        "Item Type,Product ID,Product Name,Product Code/SKU,Price,Cost Price,Retail Price,Sale Price,Allow Purchases?,\
         Product Visible?,Track Inventory,Current Stock Level
Product,1,Parka,P,100.00,40.00,150.00,80.00,Y,Y,by option,0
  SKU,2,\"[RB]Size=M,[CS]Color=Olive:#556b2f\",P-M,,,,,,,,3
  SKU,3,\"[RB]Size=XL,[CS]Color=Olive:#556b2f\",P-XL,,,,,,,,0
  Rule,9,[RB]Size=XL,,[ADD]10.00,,,,Y,Y,,
Product,2,Scarf,S,12.00,4.00,0.00,0.00,Y,Y,none,0
Product,3,Gloves,G,12.00,4.00,0.00,0.00,N,Y,none,0
",
        &[
            "1/2: Parka - M / Olive, 8000 was 10000, in stock, of 1",
            "1/3: Parka - XL / Olive, 9000 was 11000, sold out, of 1",
            "2: Scarf, 1200, in stock",
        ],
    ),
    (
        Format::BigCommerce,
        "Item,ID,Name,Type,SKU,Options,Inventory Tracking,Current Stock,Low Stock,Price,Sale Price,Product URL,Is Visible,\
         Internal Image URL (Export)
Product,7,Jar,physical,J,,product,5,0,9.00,0.00,/jar/,TRUE,
Variant,7,,,J-1,Type=Rectangle|Name=Size|Value=1 LType=Swatch|Name=Color|Value=Blue[#0000ff],,0,0,11.00,,,,
Image,31,,,,,,,,,,,,https://shop.example/jar.jpg
",
        &["7/7: Jar - 1 L / Blue, 1100, in stock, of 7"],
    ),
    (
        Format::Magento,
        "sku,store_view_code,attribute_set_code,product_type,name,product_online,visibility,price,special_price,\
         special_price_to_date,url_key,qty,out_of_stock_qty,is_in_stock,additional_attributes,configurable_variations
T-S,,Top,simple,Top-S,1,Not Visible Individually,22.000000,18.000000,12/31/31,top-s,4,0,1,\"cost=9,size=S\",
T-S,de,Top,simple,Oberteil-S,,,,,,,,,,,
T-L,,Top,simple,Top large,1,Not Visible Individually,22.000000,,,top-l,0,0,1,size=L,
X,,Top,simple,Spare,1,Not Visible Individually,5.000000,,,x,4,0,1,,
T,,Top,configurable,Top,1,\"Catalog, Search\",,,,top,0,0,1,,\"sku=T-S,size=S|sku=T-L,size=L\"
K,,Top,bundle,Kit,1,\"Catalog, Search\",1.000000,,,kit,0,0,1,,
",
        &["T-S: Top-S, 1800 was 2200, in stock, of T", "T-L: Top large - L, 2200, sold out, of T"],
    ),
    (
        Format::PrestaShop,
        "Product ID;Active (0/1);Name *;Categories (x,y,z...);Price tax included;Wholesale price;On sale (0/1);Discount amount;\
         Discount percent;Discount to (yyyy-mm-dd);Reference #;Quantity;Visibility;Unit price;Available for order (0 = No, 1 = Yes)
1;1;Rice;Food;4;1;0;;25;2031-01-01;R;5;both;8;1
;1;Oats;Food;3;1;1;0.5;;2020-01-01;O;0;;6;1
3;0;Rye;Food;3;1;0;;;;;5;both;6;1
4;1;Spelt;Food;3;1;0;;;;;5;none;6;1
5;1;Barley;Food;3;1;0;;;;;5;both;6;0
",
        &["1: Rice, 300 was 400, in stock", "O: Oats, 300, sold out"],
    ),
    (
        Format::Etsy,
        "TITLE,PRICE,CURRENCY_CODE,QUANTITY,MATERIALS,IMAGE1,VARIATION 1 TYPE,VARIATION 1 NAME,VARIATION 1 VALUES,SKU
Ring,30,EUR,2,silver,https://shop.example/1.jpg,Ring size,Size,\"5,6\",R
Bangle,45,EUR,1,silver,https://shop.example/2.jpg,,,,R
Bangle,50,EUR,1,gold,https://shop.example/3.jpg,,,,
",
        &["R: Ring, 3000, in stock", "Bangle: Bangle, 4500, in stock", "Bangle/https://shop.example/3.jpg: Bangle, 5000, in stock"],
    ),
    (
        Format::Ebay,
        "Item number,Title,Variation details,Custom label (SKU),Available quantity,Format,Currency,Start price,\
         Auction Buy It Now price,Current price,Sold quantity,Watchers,End date
11,Socks,Size=S;L,,7,FIXED_PRICE,EUR,4.0,,4.0,9,1,Jan-29-20 16:00:01 PST
11,Socks,Size=S,A,7,FIXED_PRICE,EUR,4.0,,,9,,
11,Socks,Size=L,B,0,FIXED_PRICE,EUR,5.0,,,0,,
12,Clock,,,1,AUCTION,EUR,0.99,,3.5,0,4,
13,Lamp,,,1,AUCTION,EUR,0.99,60.0,0.99,0,4,
",
        &["11/S: Socks - S, 400, in stock, of 11", "11/L: Socks - L, 500, sold out, of 11", "13: Lamp, 6000, in stock"],
    ),
    (
        Format::Ceneo,
        r#"<offers><group name="other"><o id="1" price="59.90" avail="1"><name>Czajnik</name><imgs><main url="https://shop.example/1.jpg"/></imgs>
<attrs><a name="Producent">Acme</a><a name="Kolor">Biały</a></attrs></o>
<o id="2" price="10" avail="99"><name>Sitko</name></o><o id="3" price="12" avail="3" stock="0"><name>Tarka</name></o></group></offers>"#,
        &["1: Czajnik, 5990, in stock", "2: Sitko, 1000", "3: Tarka, 1200, sold out"],
    ),
    (
        Format::Skroutz,
        "<mywebstore><products><product><id>1</id><name>Ποτήρι</name><price_with_vat>4.2</price_with_vat><vat>24</vat>
<availability>1-3</availability><instock>Y</instock></product>
<product><id>2</id><name>Μπότα</name><price_with_vat>50</price_with_vat><size>40,41</size><quantity>2</quantity><variations>
<variation><variationid>2.40</variationid><size>40</size><quantity>2</quantity></variation>
<variation><variationid>2.41</variationid><size>41</size><price_with_vat>55</price_with_vat><quantity>0</quantity></variation>
</variations></product></products></mywebstore>",
        &["1: Ποτήρι, 420, in stock", "2.40: Μπότα - 40, 5000, in stock, of 2", "2.41: Μπότα - 41, 5500, sold out, of 2"],
    ),
    (
        Format::Idealo,
        "sku;title;categoryPath;eans;price;basePrice;formerPrice;paymentCosts_paypal;deliveryCosts_dhl;deliveryTime;used
1;Kaffee;Küche;4006381333931;8.99;17.98 €/kg;10.99;0.35;4.90;1-3 Werktage;false
2;Mühle;Küche;;20;;;0;0;zur Zeit ausverkauft;true
",
        &["1: Kaffee, 899 was 1099", "2: Mühle, 2000, sold out"],
    ),
    (
        Format::Yml,
        r#"<yml_catalog><shop><name>Shop</name><categories><category id="5">Кухня</category></categories><offers>
<offer id="1" type="vendor.model" available="true"><price>900</price><oldprice>1000</oldprice><purchase_price>400</purchase_price>
<categoryId>5</categoryId><typePrefix>Тостер</typePrefix><vendor>Acme</vendor><model>T2</model></offer>
<offer id="2" group_id="7" available=""><name>Фартук</name><price>200</price><discount>10%</discount><param name="Размер">M</param></offer>
<offer id="3" group_id="7" available="true" in_stock="false"><name>Фартук</name><price>200</price><param name="Размер">L</param></offer>
<offer id="4"><name>Кухня</name><price from="true">5000</price></offer>
</offers></shop></yml_catalog>"#,
        &[
            "1: Тостер Acme T2, 90000 was 100000, in stock",
            "2: Фартук - M, 18000 was 20000, sold out, of 7",
            "3: Фартук - L, 20000, in stock, of 7",
        ],
    ),
    (
        Format::Awin,
        r#"{"meta": {"advertiser_id": 1}, "product_basic": {"id": "a", "title": "Tent", "aw_deep_link": "https://go.example/a"}, "price_and_availability": {"availability": "in_stock", "price": "90.00 EUR", "sale_price": "70.00 EUR"}, "product_detailed": {"item_group_id": "t"}}
"#,
        &["a: Tent, 7000 was 9000, in stock, of t"],
    ),
    (
        Format::Google,
        "id\ttitle\tlink\timage_link\tprice\tinstallment\tsubscription_cost\tpause\texpiration_date\tunit_pricing_measure\tloyalty_points
1\tPhone\t/1\t\t1.00 EUR\t24:45.00 EUR\t\t\t\t\t5
2\tSofa\t/2\t\t600.00 EUR\t12:52.00 EUR\t\t\t2031-01-01\t\t
3\tTablet\t/3\t\t49.00 EUR\t\tmonth:12:10.00 EUR\t\t\t\t
4\tLamp\t/4\t\t20.00 EUR\t\t\tall\t\t\t
5\tRug\t/5\t\t20.00 EUR\t\t\t\t2029-12-31\t\t
6\tWardrobe\t/6\t\t0.00 EUR\t\t\t\t\t\t
",
        &["1: Phone, 108100", "2: Sofa, 60000", "3: Tablet, 16900"],
    ),
    (
        Format::Plain,
        "Artikel-Nr.;Artikelname;Größe;Einkaufspreis;Verkaufspreis;Aktionspreis;Aktion bis;Status;Verfügbarkeit
1;Hemd;S;9,00;30,00;n/a;;aktiv;sofort lieferbar
2;;L;9,00;32,00;25,00;31.12.2031;;derzeit nicht auf Lager
3;Hose;;9,00;40,00;-;;verkauft;
",
        &["1: Hemd - S, 3000, in stock, of 1", "2: Hemd - L, 2500 was 3200, sold out, of 1"],
    ),
    (
        Format::Plain,
        "SKU,Parent SKU,Name,Colour,Price,Hidden
M-R,M,,Red,5,
M,,Mitten,,,no
H,,Hat,,,yes
H-R,H,,Red,8,
",
        &["M-R: Mitten - Red, 500, of M"],
    ),
];
